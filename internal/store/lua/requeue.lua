-- Queues a kept event for a lane again, in queue at score. status is that of
-- the lane's delivery of it, or nil if it has none.
local function requeue(lane, ref, status, queue, score)
  if status ~= 'pending' then
    reopen(lane, ref, status)
  end
  if status and isFlying(lane, ref) then
    return mark(lane, ref, 'again')
  end
  if status then
    unqueue(lane, ref)
    record(lane, positionOf(ref), restarted)
  end
  push(lane, queue, score, ref)
end

-- Each attempt rewrites its journal, so endless replays would slow every tenant.
local longestJournal = 1024 * 1024

-- Returns why an event cannot be sent again, or nil if it can.
local function obstacle(lane, ref)
  local key, position = root .. lane.run.tenant .. '/', positionOf(ref)
  if call('HEXISTS', key .. 'data', position) == 0 then
    return at(key .. 'events', position) and 'erased' or 'absent'
  elseif call('HSTRLEN', lane.run.key .. 'journals', position) >= longestJournal then
    return 'worn'
  end
end
