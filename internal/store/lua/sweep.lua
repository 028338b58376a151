-- Picks up whatever is overdue: after a crash, a dead worker or a lost task.
-- Answers "more" if it stopped at its limit.

local longestPause = number()
local limit, unfinished = 500, false

local function overdue(key, before)
  local names = call('ZRANGEBYSCORE', root .. key, '-inf', int(before), 'LIMIT', '0', int(limit))
  if #names > 0 then
    evenIfFull()
  end
  unfinished = unfinished or #names == limit
  return ipairs(names)
end

-- An attempt that was cut off is made again, and does not count.
for _, lease in overdue('leases', now) do
  local name, ref = string.match(lease, '(%S+) (%S+)')
  land(laneOf(name), ref, 'again', '', 0)
end

for _, name in overdue('wakes', now - 1000) do
  local lane = laneOf(name)
  lane.run.answered, lane.alarm = true, nil
end

for _, name in overdue('paused', now - longestPause) do
  disable(laneOf(name), 'paused')
end

for _, name in overdue('reports', now) do
  call('ZREM', root .. 'reports', name)
  local lane = laneOf(name)
  if lane and lane.unreported then
    notify(lane, 'pombo.delivery.failed', { count = lane.unreported })
    lane.unreported, lane.reported = nil, now
  end
end

call('ZREMRANGEBYSCORE', root .. 'moved', '-inf', int(now - 15000))
return commitLanes(unfinished and 'more' or '')
