-- Stores publications: the events of one call, for one tenant, all or none.
-- Answers with a line for each: its first position, or why it was refused.

local quota = number()

local function readEvent()
  local event = { header = text(), data = text(), id = text(), type = text(), size = text(), key = text(), turn = text() }
  event.lanes = {}
  for i = 1, number() do
    event.lanes[i] = text()
  end
  return event
end

local function isTaken(name, tenant, id, seen)
  local position = call('HGET', root .. name .. '/ids', id)
  if position then
    return position > (tenant.erased or '')
  end
  -- It may have left for the archive since the caller judged that it cannot be there, or looked there.
  local greatest = tenant.greatest
  if greatest and sortsAfter(id, greatest) then
    return false
  elseif greatest and sortsAfter(id, seen.greatest) then
    return true
  end
  local moved = tenant.named and call('ZSCORE', root .. 'moved', name .. '/' .. id)
  return moved and tonumber(moved) >= math.floor(seen.at / 1000)
end

local function refusal(name, seen, events)
  local tenant = tenantOf(name)
  local waits = false
  for _, event in ipairs(events) do
    if event.id ~= '' and isTaken(name, tenant, event.id, seen) then
      return 'taken'
    end
    waits = waits or #event.lanes > 0
  end
  if tenant.version ~= seen.version then
    return 'stale'
  elseif waits and tenant.backlog >= quota and name ~= '_pombo' then
    return 'quota'
  end
end

local function store(name, tenant, event)
  local key, position = root .. name .. '/', tick()
  later('HSET', key .. 'data', position, event.data)
  later('ZADD', key .. 'events', position, event.header)
  later('ZADD', key .. 'type/' .. event.type, position, position)
  if event.id ~= '' then
    call('HSET', key .. 'ids', event.id, position) -- at once: the next publication may repeat it
  end
  local turn = position
  if event.turn ~= '' then
    turn = event.turn > position and event.turn or position
    later('ZADD', key .. 'scheduled', '0', turn .. position)
  end

  local fanOut = #event.lanes
  if fanOut == 0 then
    later('RPUSH', root .. 'finished', int(now) .. ' ' .. name .. '/' .. position)
    return position
  end
  local ref, score = turn .. ':' .. position .. ':' .. event.size .. ':' .. event.key, turnOf(turn)
  for _, laneNumber in ipairs(event.lanes) do
    local lane = laneOf(name .. '/' .. laneNumber)
    later('ZADD', lane.run.key .. 'pending', position, ref)
    later('ZADD', lane.run.key .. 'backlog', score, ref)
    expect(lane, 'backlog', score)
    lane.pending = lane.pending + 1
  end
  later('HSET', root .. 'unfinished', name .. '/' .. position, int(fanOut))
  tenant.backlog = tenant.backlog + weightOf(tonumber(event.size)) + fanOut * deliveryWeight
  return position
end

local answers, fed = {}, {}
while more() do
  local name, seen, events = text(), { version = text(), at = number(), greatest = text() }, {}
  for i = 1, number() do
    events[i] = readEvent()
  end
  local answer = refusal(name, seen, events)
  if not answer then
    if name == '_pombo' then
      evenIfFull()
    end
    local tenant = useTenant(name)
    for _, event in ipairs(events) do
      local position = store(name, tenant, event)
      answer = answer or position
    end
    tenant.accepted = tenant.accepted + #events
    fed[#fed + 1] = name
  end
  answers[#answers + 1] = answer
end

if #fed > 0 then
  call('PUBLISH', 'pombo:feed', table.concat(fed, ' '))
end
return commitLanes(table.concat(answers, '\n'))
