-- Makes a tenant and its lanes, with no work yet, from what export_tenant.lua
-- returned. It leaves alone whatever an earlier run has made.

local copy = cjson.decode(text())
local name, state = copy.name, cjson.decode(copy.state)
local key = root .. name .. '/'

-- Positions and versions go on rising even if this Redis's clock is behind.
clock = math.max(clock, tonumber(copy.now))
tick()

if call('HEXISTS', tenantsKey, name) == 0 then
  state.backlog, state.archived, state.named, state.greatest = 0, nil, nil, nil
  tenants[name] = state
  changeTenant(name)
  call('ZADD', root .. 'tenant-list', state.created, name)
end

local function importLane(laneCopy)
  local lane = adopt(name .. '/' .. laneCopy.number, cjson.decode(laneCopy.state))
  -- These describe its work, which comes back with the events.
  lane.flying, lane.pending = 0, 0
  for field in string.gmatch('backlog retries holders lined marks wake alarm', '%a+') do
    lane[field] = nil
  end
  if lane.breaker then
    lane.breaker.probe = nil
  end
  setStatus(lane, lane.status, lane.reason)
  if lane.unreported then
    call('ZADD', root .. 'reports', int(now), lane.run.name)
  end
  if laneCopy.filter_errors then
    call('HSET', key .. 'filter-errors', laneCopy.number, laneCopy.filter_errors, laneCopy.number .. ' last', laneCopy.last_filter_error or '')
  end
end

for _, laneCopy in ipairs(copy.lanes or {}) do
  if call('HSETNX', key .. 'subscriptions', laneCopy.number, laneCopy.subscription) == 1 then
    importLane(laneCopy)
  end
end
return commitLanes('done')
