-- Stores a job. With a gate, its lane sends nothing newer than the job has reached.

local name, id, document, delay, gated = text(), text(), text(), number(), text() == '1'
call('HSET', root .. name .. '/jobs', id, document)
call('ZADD', root .. 'jobs', int(now + delay), name .. '/' .. id)
local lane = gated and laneOf(name .. '/' .. int(cjson.decode(document).lane))
if lane then
  lane.gate = { job = id, at = 0 }
end
return commitLanes('done')
