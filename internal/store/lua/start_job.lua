-- Stores a job. With a gate, its lane sends nothing newer than the job has reached.

local name, id, document, delay, gated, most = text(), text(), text(), number(), text() == '1', number()
local jobsKey, dueKey = root .. name .. '/jobs', root .. 'jobs'

-- A job that has ended is due when it is to be forgotten.
local function firstEnded()
  local rows, first, soonest = call('HGETALL', jobsKey), nil, math.huge
  for i = 1, #rows, 2 do
    local due = tonumber(call('ZSCORE', dueKey, name .. '/' .. rows[i]) or 0)
    if due < soonest and cjson.decode(rows[i + 1]).status ~= 'running' then
      first, soonest = rows[i], due
    end
  end
  return first
end

if call('HLEN', jobsKey) >= most then
  local ended = firstEnded()
  if not ended then
    return commit('busy')
  end
  call('HDEL', jobsKey, ended)
  call('ZREM', dueKey, name .. '/' .. ended)
end

call('HSET', jobsKey, id, document)
call('ZADD', dueKey, int(now + delay), name .. '/' .. id)
local lane = gated and laneOf(name .. '/' .. int(cjson.decode(document).lane))
if lane then
  lane.gate = { job = id, at = 0 }
end
return commitLanes('done')
