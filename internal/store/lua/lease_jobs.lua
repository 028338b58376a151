-- Answers with the names of the jobs that are due, and makes them due again
-- after a lease, for when their runner dies.

local key, lease = root .. 'jobs', number()
local names = call('ZRANGEBYSCORE', key, '-inf', int(now), 'LIMIT', '0', '16')
for _, name in ipairs(names) do
  evenIfFull()
  call('ZADD', key, int(now + lease), name)
end
return commit(table.concat(names, '\n'))
