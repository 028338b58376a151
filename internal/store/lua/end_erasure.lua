-- Ends the job that erased a tenant's events up to a position, once its deleted
-- lanes are gone. A tenant that has not been used since leaves no trace.

evenIfFull()
local name, position = text(), text()
local key, tenant = root .. name .. '/', tenantOf(name)
if tenant.erased ~= position then
  return commit('stale') -- erased again, so the job has more to do
end
if not tenant.created then
  if call('EXISTS', key .. 'subscriptions') == 1 then
    return commit('stale') -- an attempt is still in flight
  end
  call('HDEL', tenantsKey, name)
end
call('HDEL', key .. 'jobs', 'erase')
call('ZREM', root .. 'jobs', name .. '/erase')
return commit('done')
