-- Puts whole events, from the archive or a backup, into Redis where they are
-- not there already.

local function restoreDelivery(name, ref, delivery)
  local tenant, laneName = changeTenant(name), name .. '/' .. delivery.lane
  local lane, position = laneOf(laneName), positionOf(ref)
  if not lane then
    lane = adopt(laneName, { id = delivery.subscription, status = 'deleted', version = '0', flying = 0, pending = 0 })
    call('HSET', root .. name .. '/subscriptions', delivery.lane, '')
    tenant.lanes = math.max(tenant.lanes, tonumber(delivery.lane))
  end
  if delivery.journal ~= '' then
    later('HSET', lane.run.key .. 'journals', position, delivery.journal)
  end
  if delivery.status ~= 'pending' then
    later('ZADD', lane.run.key .. delivery.status, position, position)
    return 0
  end
  later('ZADD', lane.run.key .. 'pending', position, ref)
  lane.pending = lane.pending + 1
  if delivery.retry == '' then
    push(lane, 'backlog', turnOf(ref), ref)
  else
    push(lane, 'retries', delivery.retry, ref)
    if lane.ordered and call('HSETNX', lane.run.key .. 'holders', orderingKeyOf(ref), ref) == 1 then
      lane.holders = (lane.holders or 0) + 1
    end
  end
  return 1
end

local function restore(name, event, deliveries)
  local key, position, tenant = root .. name .. '/', positionOf(event.ref), useTenant(name)
  if tonumber(position) > clock then
    clock = tonumber(position)
    tick()
  end
  call('ZADD', key .. 'events', position, event.header)
  later('ZADD', key .. 'type/' .. event.type, position, position)
  for hash, value in pairs({ data = event.data, late = event.late }) do
    if value ~= '' then
      later('HSET', key .. hash, position, value)
    end
  end
  if event.id ~= '' then
    later('HSET', key .. 'ids', event.id, position)
  end
  if event.turn ~= '' then
    later('ZADD', key .. 'scheduled', '0', event.turn .. position)
  end

  local pending = 0
  for _, delivery in ipairs(deliveries) do
    pending = pending + restoreDelivery(name, event.ref, delivery)
  end
  if pending > 0 then
    later('HSET', root .. 'unfinished', name .. '/' .. position, int(pending))
    tenant.backlog = tenant.backlog + weightOf(sizeOf(event.ref)) + pending * deliveryWeight
  elseif event.archived == '' then
    later('ZADD', root .. 'imported', event.finished, name .. '/' .. position) -- see import_finished.lua
  else
    later('RPUSH', root .. 'finished', int(now) .. ' ' .. name .. '/' .. position)
  end
end

-- Each archived copy comes back once, so a slow caller cannot bring back one
-- that has been restored, changed and archived again since it read it.
local function isWanted(name, event)
  local key, position = root .. name .. '/', positionOf(event.ref)
  return position > (tenantOf(name).erased or '') and not at(key .. 'events', position)
    and (event.archived == '' or call('SET', key .. 'restored/' .. position .. '/' .. event.finished, '1', 'NX', 'EX', '60'))
end

local name = text()
while more() do
  local event = { ref = text(), header = text(), data = text(), id = text(), type = text(), turn = text(), late = text() }
  event.finished, event.archived = text(), text()
  local deliveries = {}
  for i = 1, number() do
    deliveries[i] = { lane = text(), subscription = text(), status = text(), journal = text(), retry = text() }
  end
  if isWanted(name, event) then
    restore(name, event, deliveries)
  end
end
return commitLanes('done')
