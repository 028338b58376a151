-- Makes a job that is still running due after delay milliseconds.

local name, id, delay = text(), text(), number()
local stored = call('HGET', root .. name .. '/jobs', id)
if stored and cjson.decode(stored).status == 'running' then
  evenIfFull()
  call('ZADD', root .. 'jobs', int(now + delay), name .. '/' .. id)
end
return commit('done')
