-- Removes finished events from Redis because they "expired", were "archived" or
-- were "erased". The first two take them from the head of the "finished" list,
-- which must still be as the caller read it. Answers with the events that stay
-- because they have changed since they finished.

local why, head, count = text(), text(), number()
local finishedKey, supersededKey = root .. 'finished', root .. 'superseded'
if why ~= 'erased' and call('LINDEX', finishedKey, '0') ~= head then
  return commit('stale')
end
evenIfFull()
local anySuperseded = why ~= 'erased' and call('EXISTS', supersededKey) == 1

local function isSuperseded(event)
  local entries = anySuperseded and call('HGET', supersededKey, event)
  if entries == '1' then
    call('HDEL', supersededKey, event)
  elseif entries then
    call('HINCRBY', supersededKey, event, '-1')
  end
  return entries
end

local function purge(name, position, header, id, eventType, turn, laneNumbers)
  local key = root .. name .. '/'
  later('ZREM', key .. 'events', header)
  later('HDEL', key .. 'data', position)
  later('HDEL', key .. 'late', position)
  later('ZREM', key .. 'type/' .. eventType, position)
  if turn ~= '' then
    later('ZREM', key .. 'scheduled', turn .. position)
  end
  if id ~= '' and call('HGET', key .. 'ids', id) == position then
    later('HDEL', key .. 'ids', id)
  end
  for laneNumber in string.gmatch(laneNumbers, '%d+') do
    local lane = laneOf(name .. '/' .. laneNumber)
    if lane then
      later('HDEL', lane.run.key .. 'journals', position)
      later('ZREM', lane.run.key .. 'succeeded', position)
      later('ZREM', lane.run.key .. 'failed', position)
      later('ZREM', lane.run.key .. 'canceled', position)
    end
  end
end

-- Readers learn from these marks when to ask the archive, and when a feed has a gap.
local function note(name, position, id, turn)
  local tenant, place = tenantOf(name), (turn ~= '' and turn or position) .. position
  if not tenant.created or position <= (tenant.erased or '') then
    return -- the tenant was erased while the event was on its way
  end
  if place > (tenant[why] or '') then
    changeTenant(name)[why] = place
  end
  if why == 'archived' and id ~= '' then
    later('ZADD', root .. 'moved', int(now), name .. '/' .. id)
    noteArchivedID(name, id)
  end
end

local stayed = {}
while more() do
  local name, position, header, id, eventType, turn, laneNumbers = text(), text(), text(), text(), text(), text(), text()
  local event = name .. '/' .. position
  local superseded = isSuperseded(event) -- a later entry stands for it
  if header == '' then -- it is gone
  elseif superseded then
    stayed[#stayed + 1] = event
    if why == 'archived' then
      note(name, position, '', turn) -- an erasure must look for the copy
    end
  elseif why == 'erased' then
    if call('HEXISTS', root .. 'unfinished', event) == 0 then
      purge(name, position, header, id, eventType, turn, laneNumbers)
    end
  elseif why == 'expired' and turn ~= '' and tonumber(turnOf(turn)) > now then
    later('RPUSH', finishedKey, int(now) .. ' ' .. event) -- the feed has yet to show it
  else
    purge(name, position, header, id, eventType, turn, laneNumbers)
    note(name, position, id, turn)
  end
end

if why ~= 'erased' then
  call('LTRIM', finishedKey, int(count), '-1')
end
return commitLanes(table.concat(stayed, ' '))
