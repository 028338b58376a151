-- Checks one page of a key against the rest of the store, and changes nothing.
-- Returns the cursor of the next page, then each fault as "<subject>\t<fault>".

local key, cursor = text(), text()

local function needsEvent(name, position)
  insist(at(root .. tenantIn(name) .. '/events', position), key .. ' ' .. position, 'an entry has outlived its event')
end

local function needsLane(name)
  insist(laneState(name), key .. ' ' .. name, 'an entry has outlived its lane')
end

-- Reads a string of a header (see codec.go); those read here are under 16 KiB.
local function field(header, start)
  local length = string.byte(header, start)
  if length > 127 then
    start = start + 1
    length = length - 128 + 128 * string.byte(header, start)
  end
  return string.sub(header, start + 1, start + length), start + length + 1
end

local function auditEvent(name, header, scored)
  local position, id, nonce = int(tonumber(scored)), field(header, 1)
  local subject = name .. '/' .. position
  insist(score(name .. '/type/' .. field(header, nonce + 7), position), subject, 'an event is not in the index of its type')
  insist(id == '' or (call('HGET', root .. name .. '/ids', id) or '') >= position, subject, 'an event is not in the index of ids')
end

local function auditUnfinished(event, count)
  local name, position = string.match(event, '(.*)/(.*)')
  local pending = 0
  for _, laneNumber in ipairs(call('HKEYS', root .. name .. '/subscriptions')) do
    pending = pending + (at(root .. name .. '/' .. laneNumber .. '/pending', position) and 1 or 0)
  end
  insist(pending > 0 and pending == tonumber(count), event, 'an event miscounts its pending deliveries')
end

local function auditTenant(name, stored)
  local tenant, pending = cjson.decode(stored), 0
  for _, laneNumber in ipairs(call('HKEYS', root .. name .. '/subscriptions')) do
    local lane = laneState(name .. '/' .. laneNumber)
    insist(lane and tonumber(laneNumber) <= tenant.lanes, name .. '/' .. laneNumber, 'a subscription has no lane')
    pending = pending + (lane and lane.pending or 0)
  end
  insist(tenant.backlog >= pending and (pending > 0 or tenant.backlog == 0), name, "a tenant's backlog does not match its pending deliveries")
  insist(tonumber(tenant.created or '') == score('tenant-list', name), name, 'a tenant and the list of tenants disagree')
end

-- An erased tenant's entries stay on the "finished" list, so it may be too long but never too short.
local function auditFinished()
  local finished = -call('HLEN', root .. 'unfinished')
  for _, name in ipairs(call('HKEYS', root .. 'tenants')) do
    finished = finished + call('ZCARD', root .. name .. '/events')
  end
  local listed = call('LLEN', root .. 'finished') + call('ZCARD', root .. 'imported')
  insist(finished <= listed, int(finished - listed) .. ' events', 'finished events are on no list, so they would be kept for ever')
end

local function auditDelivery(name, position)
  needsEvent(name, position)
  insist(statusCount(name, position) == 1, name .. ' ' .. position, 'a delivery does not have exactly one status')
end

local function auditQueued(name, member)
  local ref = string.match(member, '%S+$')
  insist(score(name .. '/pending', ref), name .. ' ' .. ref, 'a queue holds a delivery that is not pending')
end

-- For each kind of key: how to scan it, and the check of each entry.
local ofPartition = {
  lanes = { 'HSCAN', function(_, name, stored) auditLane(name, stored) end },
  tenants = { 'HSCAN', function(_, name, stored) auditTenant(name, stored) end },
  unfinished = { 'HSCAN', function(_, event, count) auditUnfinished(event, count) end },
  wakes = { 'ZSCAN', function(_, name) needsLane(name) end },
  paused = { 'ZSCAN', function(_, name) needsLane(name) end },
  unhealthy = { 'ZSCAN', function(_, name) needsLane(name) end },
}
local ofTenant = {
  events = { 'ZSCAN', auditEvent },
  data = { 'HSCAN', needsEvent },
  late = { 'HSCAN', needsEvent },
  type = { 'ZSCAN', needsEvent },
  ids = { 'HSCAN', function(name, _, position) needsEvent(name, position) end },
  scheduled = { 'ZSCAN', function(name, place) needsEvent(name, string.sub(place, 17)) end },
  jobs = { 'HSCAN', function(name, id) insist(score('jobs', name .. '/' .. id), name .. '/' .. id, 'a job is never due') end },
}
local ofLane = {
  pending = { 'ZSCAN', auditPending },
  holders = { 'HSCAN', function(name, _, ref) auditHolder(name, ref) end },
  journals = { 'HSCAN', auditDelivery },
  succeeded = { 'ZSCAN', auditDelivery },
  failed = { 'ZSCAN', auditDelivery },
  canceled = { 'ZSCAN', auditDelivery },
  backlog = { 'ZSCAN', auditQueued },
  retries = { 'ZSCAN', auditQueued },
  lines = { 'ZSCAN', auditQueued },
}

local owner, kind = string.match(key, '^([^/]+/%d+)/(%a+)$')
local rule = owner and ofLane[kind]
if not owner then
  owner, kind = string.match(key, '^([^/]+)/(%a+)')
  rule = owner and ofTenant[kind] or ofPartition[key]
elseif call('EXISTS', root .. key) == 1 then
  needsLane(owner)
end

local page = rule and call(rule[1], root .. key, cursor, 'COUNT', '200') or { '0', {} }
for i = 1, #page[2], 2 do
  local readable = pcall(rule[2], owner, page[2][i], page[2][i + 1])
  insist(readable, key, 'a record is damaged')
end
if key == 'leases' then
  insist(pcall(auditLeases), key, 'a record is damaged')
elseif key == 'tenants' and cursor == '0' then
  auditFinished()
end
table.insert(faults, 1, page[1])
return faults
