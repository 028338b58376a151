-- Sends one delivery again, ahead of the lane's other work, with a new schedule.

local lane, ref = laneOf(text()), text()
if not lane or isClosed(lane) then
  return commit(lane and lane.status or 'deleted')
end
local refusal = obstacle(lane, ref)
if refusal then
  return commit(refusal)
end

requeue(lane, ref, statusOf(lane, positionOf(ref)), 'retries', '0')
if lane.breaker then
  lane.breaker.at = now -- it goes as the probe
end
return commitLanes('done')
