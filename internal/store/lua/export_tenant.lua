-- Returns a tenant's state, lanes and jobs at one moment, as a JSON document
-- (TenantCopy in export.go). Deleted lanes are left out: restore.lua makes them
-- again where history needs them.

local name = text()
local key = root .. name .. '/'
local copy = { name = name, now = int(clock), state = call('HGET', root .. 'tenants', name) or '' }

local function add(list, item)
  copy[list] = copy[list] or {}
  table.insert(copy[list], item)
end

local subscriptions = call('HGETALL', key .. 'subscriptions')
for i = 1, #subscriptions, 2 do
  local laneNumber, document = subscriptions[i], subscriptions[i + 1]
  if document ~= '' then
    local errors = call('HMGET', key .. 'filter-errors', laneNumber, laneNumber .. ' last')
    add('lanes', {
      number = laneNumber,
      subscription = document,
      state = call('HGET', root .. 'lanes', name .. '/' .. laneNumber),
      filter_errors = errors[1] or nil,
      last_filter_error = errors[2] or nil,
    })
  end
end

local jobs = call('HGETALL', key .. 'jobs')
for i = 1, #jobs, 2 do
  if jobs[i] ~= 'erase' then -- what it has yet to remove is not exported
    add('jobs', { id = jobs[i], state = jobs[i + 1], due = call('ZSCORE', root .. 'jobs', name .. '/' .. jobs[i]) or '0' })
  end
end
return { cjson.encode(copy) }
