-- Puts off the given job by delay milliseconds or, with none given, the jobs
-- that are due, and answers with their names. A job whose runner dies is due again.

local key, delay = root .. 'jobs', number()
local names = more() and { text() } or call('ZRANGEBYSCORE', key, '-inf', int(now), 'LIMIT', '0', '16')
for _, name in ipairs(names) do
  evenIfFull()
  call('ZADD', key, 'XX', int(now + delay), name)
end
return commit(table.concat(names, '\n'))
