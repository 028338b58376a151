-- One step of a range replay: queues the given events, each in its old place
-- ahead of newer ones, and saves the job's progress with them.

local name, id, cursorBefore = text(), text(), text()
local cursor, before, scanned, last, keep = text(), text(), number(), text() == '1', number()
local jobsKey = root .. name .. '/jobs'
local stored = call('HGET', jobsKey, id)
local job = stored and cjson.decode(stored)
if not job or job.status ~= 'running' or job.cursor ~= cursorBefore then
  return commit('stale')
end

local lane = laneOf(name .. '/' .. int(job.lane))
if not lane or isClosed(lane) then
  job.status = 'stopped'
else
  local refs = {}
  while more() do
    local ref = text()
    local refusal = obstacle(lane, ref)
    if refusal == 'absent' then
      return commit('absent')
    elseif not refusal then
      refs[#refs + 1] = ref
    end
  end
  for _, ref in ipairs(refs) do
    local status = statusOf(lane, positionOf(ref))
    if not status or status == 'failed' or (status == 'succeeded' and job.include_succeeded) then
      requeue(lane, ref, status, 'backlog', turnOf(ref))
      job.queued = job.queued + 1
    end
  end
  job.cursor, job.before, job.scanned = cursor, before, job.scanned + scanned
  job.status = last and 'completed' or 'running'
end

if lane and lane.gate and lane.gate.job == id then
  lane.gate = job.status == 'running' and { job = id, at = math.floor(tonumber(cursor) / 1000) - 1 } or nil
end
if job.status ~= 'running' then
  call('ZADD', root .. 'jobs', int(now + keep), name .. '/' .. id)
end
call('HSET', jobsKey, id, cjson.encode(job))
return commitLanes('done')
