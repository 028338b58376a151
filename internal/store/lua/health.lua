-- A lane's status and breaker.

-- Tells every node that its copy of the subscription is out of date.
local function newVersion(lane)
  lane.version = tick()
  changeTenant(lane.run.tenant).version = lane.version
end

local function listHealth(lane)
  if lane.status == 'disabled' or (lane.breaker and lane.status ~= 'deleted') then
    call('ZADD', root .. 'unhealthy', int(now), lane.run.name)
  else
    call('ZREM', root .. 'unhealthy', lane.run.name)
  end
end

local function setStatus(lane, status, reason)
  if status == 'paused' then
    call('ZADD', root .. 'paused', 'NX', int(now), lane.run.name)
  else
    call('ZREM', root .. 'paused', lane.run.name)
  end
  lane.status, lane.reason = status, reason
  listHealth(lane)
  newVersion(lane)
end

local function disable(lane, reason)
  if not isClosed(lane) then
    setStatus(lane, 'disabled', reason)
    notify(lane, 'pombo.subscription.disabled', { reason = reason })
  end
end

local function delete(lane)
  setStatus(lane, 'deleted')
  local key, laneNumber = root .. lane.run.tenant, string.match(lane.run.name, '%d+$')
  call('HSET', key .. '/subscriptions', laneNumber, '') -- listed while it has history
  call('HDEL', key .. '/filter-errors', laneNumber, laneNumber .. ' last')
  lane.gate = nil
end

-- The first untried delivery probes for free; others wait until breaker.at.
local function openBreaker(lane, cooldown)
  lane.breaker = { at = now + cooldown, cooldown = cooldown, free = true }
  listHealth(lane)
  notify(lane, 'pombo.breaker.opened', {})
end

local function closeBreaker(lane)
  lane.failures, lane.failing = nil, nil
  if lane.breaker then
    lane.breaker, lane.window = nil, 1
    listHealth(lane)
    notify(lane, 'pombo.breaker.closed', {})
  end
end
