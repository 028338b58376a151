-- Answers with the names of jobs that are due, and makes them due again after a
-- lease, for when their runner dies. It takes one of each tenant, so that a
-- tenant with many gets no more of the runner than any other.

local key, lease = root .. 'jobs', number()
local names, served = {}, {}
for _, name in ipairs(call('ZRANGEBYSCORE', key, '-inf', int(now), 'LIMIT', '0', '1000')) do
  local tenant = match(name, '^[^/]+')
  if not served[tenant] and #names < 16 then
    served[tenant], names[#names + 1] = true, name
    evenIfFull()
    call('ZADD', key, int(now + lease), name)
  end
end
return commit(table.concat(names, '\n'))
