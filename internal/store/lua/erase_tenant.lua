-- Ends a tenant's subscriptions and hides its events at once, and leaves a job
-- to remove them. What the tenant stores from now on is untouched.

evenIfFull()
local name = text()
local key = root .. name .. '/'
for _, laneNumber in ipairs(call('HKEYS', key .. 'subscriptions')) do
  local lane = laneOf(name .. '/' .. laneNumber)
  delete(lane)
  drain(lane)
  lane.unreported = nil
end
for _, id in ipairs(call('HKEYS', key .. 'jobs')) do
  call('ZREM', root .. 'jobs', name .. '/' .. id)
end
call('DEL', key .. 'jobs')

local tenant = changeTenant(name)
tenant.erased, tenant.created, tenant.accepted = tick(), nil, 0
tenant.version = tenant.erased
call('ZREM', root .. 'tenant-list', name)
call('HSET', key .. 'jobs', 'erase', cjson.encode({ status = 'running', before = tenant.erased }))
call('ZADD', root .. 'jobs', int(now), name .. '/erase')
return commitLanes('done')
