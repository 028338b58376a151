-- Cancels a pending delivery. Answers with the status that it had.

evenIfFull()
local lane, position = laneOf(text()), text()
local status = lane and statusOf(lane, position)
if status == 'pending' then
  abandon(lane, at(lane.run.key .. 'pending', position), 'canceled', 'C')
end
return commitLanes(status or 'absent')
