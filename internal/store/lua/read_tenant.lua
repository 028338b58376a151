-- Returns the clock, a tenant's state, and the number, subscription and state of each of its lanes.

local name = text()
local rows = { int(clock), call('HGET', root .. 'tenants', name) or '' }
local subscriptions = more() and call('HGETALL', root .. name .. '/subscriptions') or {}
for i = 1, #subscriptions, 2 do
  rows[#rows + 1] = subscriptions[i]
  rows[#rows + 1] = subscriptions[i + 1]
  rows[#rows + 1] = call('HGET', root .. 'lanes', name .. '/' .. subscriptions[i])
end
return rows
