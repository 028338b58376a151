-- The rules that a lane and its queues keep (see lanes.lua), for audit.lua.

local faults = {}
local function insist(holds, subject, fault)
  if not holds then
    faults[#faults + 1] = subject .. '\t' .. fault
  end
  return holds
end

local function score(key, member)
  return tonumber(call('ZSCORE', root .. key, member) or '')
end

local function laneState(name)
  local readable, lane = pcall(cjson.decode, call('HGET', root .. 'lanes', name) or '')
  return readable and lane
end

local function tenantIn(name)
  return string.match(name, '^[^/]+')
end

local function isGated(name, lane)
  local job = lane.gate and call('HGET', root .. tenantIn(name) .. '/jobs', lane.gate.job)
  return job and cjson.decode(job).status == 'running'
end

local function auditLane(name, stored)
  local lane, key = cjson.decode(stored), root .. name .. '/'
  local placed = lane.flying + call('ZCARD', key .. 'lines')
  for _, queue in ipairs({ 'backlog', 'retries' }) do
    placed = placed + call('ZCARD', key .. queue)
    local first = call('ZRANGE', key .. queue, '0', '0', 'WITHSCORES')[2]
    insist(not first or (lane[queue] or math.huge) <= tonumber(first), name, 'a lane overlooks the head of its ' .. queue)
  end
  for ref, word in pairs(lane.marks or {}) do
    placed = placed - (word == 'ended' and 1 or 0)
    insist(score('leases', name .. ' ' .. ref), name, 'a lane waits for an attempt that has no lease')
  end
  insist(lane.pending == call('ZCARD', key .. 'pending'), name, 'a lane miscounts its pending deliveries')
  insist(lane.pending == placed, name, "a lane's queues and leases do not add up to its pending deliveries")
  insist((lane.holders or 0) == call('HLEN', key .. 'holders'), name, 'a lane miscounts its ordering keys')
  insist(lane.wake == score('wakes', name), name, "a lane's wake-up is not in the index")
  insist(lane.pending == 0 or lane.wake or lane.flying > 0 or lane.status == 'paused' or isGated(name, lane),
    name, 'a lane with work has no wake-up and no lease, and is not paused')
  insist(not lane.gate or isGated(name, lane), name, 'a lane waits for a replay that is not running')
  insist((lane.status == 'paused') == (score('paused', name) ~= nil), name, 'a lane and the index of paused ones disagree')
  insist(call('HEXISTS', root .. tenantIn(name) .. '/subscriptions', string.match(name, '%d+$')) == 1, name, 'a lane has no subscription')
end

local function auditPending(name, ref)
  local position, orderingKey = string.sub(ref, 18, 33), string.match(ref, ':(.*)', 35)
  local subject, places = name .. ' ' .. position, 0
  local lined = score(name .. '/lines', orderingKey .. ' ' .. ref)
  for _, found in pairs({ lined, score(name .. '/backlog', ref), score(name .. '/retries', ref), score('leases', name .. ' ' .. ref) }) do
    places = places + (found and 1 or 0)
  end
  insist(places > 0, subject, 'a pending delivery is in no queue and has no lease')
  insist(places < 2, subject, 'a pending delivery is in more than one place')
  insist(call('HEXISTS', root .. tenantIn(name) .. '/data', position) == 1, subject, 'a pending delivery has no data')
  insist(call('HEXISTS', root .. 'unfinished', tenantIn(name) .. '/' .. position) == 1, subject, "a pending delivery's event counts as finished")
  insist(not lined or call('HEXISTS', root .. name .. '/holders', orderingKey) == 1 or not (laneState(name) or {}).ordered,
    subject, 'a delivery waits for an ordering key that none holds')
end

local function auditHolder(name, ref)
  insist(score(name .. '/backlog', ref) or score(name .. '/retries', ref) or score('leases', name .. ' ' .. ref),
    name .. ' ' .. ref, 'an ordering key is held by a delivery that is not under way')
end

local function statusCount(name, position)
  local count = at(root .. name .. '/pending', position) and 1 or 0
  for _, status in ipairs({ 'succeeded', 'failed', 'canceled' }) do
    count = count + (score(name .. '/' .. status, position) and 1 or 0)
  end
  return count
end

local function auditLeases()
  local flying = {}
  for _, lease in ipairs(call('ZRANGE', root .. 'leases', '0', '-1')) do
    local name = string.match(lease, '%S+')
    flying[name] = (flying[name] or 0) + 1
  end
  for name, count in pairs(flying) do
    insist((laneState(name) or {}).flying == count, name, 'a lane miscounts its leases')
  end
end
