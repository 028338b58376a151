-- How a delivery opens and finishes. An event with no pending delivery joins
-- the "finished" list, from which retention and the archive take it.

local unfinishedKey = root .. 'unfinished'
local budget = 1000 -- deliveries that one script may move in bulk

-- A journal holds a delivery's attempts, and these marks (see journal.go).
local restarted, disabled, deleted, erased = 'R', 'D', 'X', 'E'

local function record(lane, position, entry)
  local key = lane.run.key .. 'journals'
  if call('HSETNX', key, position, entry) == 0 then
    call('HSET', key, position, call('HGET', key, position) .. entry)
  end
end

local function leaseOf(lane, ref)
  return lane.run.name .. ' ' .. ref
end

local function isFlying(lane, ref)
  return lane.flying > 0 and call('ZSCORE', leasesKey, leaseOf(lane, ref))
end

-- Leaves word for the attempt in flight: the delivery has "ended", or goes "again".
local function mark(lane, ref, word)
  lane.marks = lane.marks or {}
  lane.marks[ref] = word
  if next(lane.marks) == nil then
    lane.marks = nil
  end
end

-- Queues a delivery that leaves its line. Only a replay puts one there before
-- its turn, and that one must not go back to waiting for it.
local function leaveLine(lane, ref)
  if tonumber(turnOf(ref)) > now then
    push(lane, 'retries', '0', ref)
  else
    push(lane, 'backlog', turnOf(ref), ref)
  end
end

-- Passes an ordering key from ref to the next in its line.
local function release(lane, ref)
  if not lane.holders then
    return
  end
  local holders, lines, key = lane.run.key .. 'holders', lane.run.key .. 'lines', orderingKeyOf(ref)
  if call('HGET', holders, key) ~= ref then
    return
  end
  local first = lane.lined and call('ZRANGEBYLEX', lines, '(' .. key .. ' ', '(' .. key .. '!', 'LIMIT', '0', '1')[1]
  if first then
    local heir = string.sub(first, #key + 2)
    call('ZREM', lines, first)
    call('HSET', holders, key, heir)
    leaveLine(lane, heir)
  else
    call('HDEL', holders, key)
    lane.holders = lane.holders > 1 and lane.holders - 1 or nil
    lane.lined = lane.holders and lane.lined
  end
end

local function unqueue(lane, ref)
  call('ZREM', lane.run.key .. 'backlog', ref)
  call('ZREM', lane.run.key .. 'retries', ref)
  if lane.lined then
    call('ZREM', lane.run.key .. 'lines', orderingKeyOf(ref) .. ' ' .. ref)
  end
end

local function finish(lane, ref, status)
  local run, position = lane.run, positionOf(ref)
  later('ZREM', run.key .. 'pending', ref)
  later('ZADD', run.key .. status, position, position)
  lane.pending = lane.pending - 1

  local tenant, event = changeTenant(run.tenant), run.tenant .. '/' .. position
  tenant.backlog = tenant.backlog - deliveryWeight
  if call('HINCRBY', unfinishedKey, event, '-1') == 0 then
    later('HDEL', unfinishedKey, event)
    later('RPUSH', root .. 'finished', int(now) .. ' ' .. event)
    tenant.backlog = tenant.backlog - weightOf(sizeOf(ref))
  end
end

-- Returns a delivery's status, or nil if the lane has none at this position.
local function statusOf(lane, position)
  for _, status in ipairs({ 'succeeded', 'failed', 'canceled' }) do
    if call('ZSCORE', lane.run.key .. status, position) then
      return status
    end
  end
  return at(lane.run.key .. 'pending', position) and 'pending'
end

-- Makes a finished delivery, or a new one when status is nil, pending.
local function reopen(lane, ref, status)
  local run, position = lane.run, positionOf(ref)
  if status then
    call('ZREM', run.key .. status, position)
  else
    local late = root .. run.tenant .. '/late'
    call('HSET', late, position, (call('HGET', late, position) or '') .. string.match(run.name, '%d+$') .. ' ')
  end
  call('ZADD', run.key .. 'pending', position, ref)
  lane.pending = lane.pending + 1

  local tenant, event = changeTenant(run.tenant), run.tenant .. '/' .. position
  tenant.backlog = tenant.backlog + deliveryWeight
  if call('HINCRBY', unfinishedKey, event, '1') == 1 then
    call('HINCRBY', root .. 'superseded', event, '1') -- its entry in "finished" no longer counts
    tenant.backlog = tenant.backlog + weightOf(sizeOf(ref))
  end
end

-- Finishes a pending delivery without an attempt.
local function abandon(lane, ref, status, why)
  record(lane, positionOf(ref), why)
  if isFlying(lane, ref) then
    mark(lane, ref, 'ended') -- it keeps its slot and its key until it lands
  else
    unqueue(lane, ref)
    release(lane, ref)
  end
  finish(lane, ref, status)
end

-- Notices are kept even by a full store, so a lane that flaps, or is resumed in
-- a loop, may raise only so many of a kind. Gathered failures never reach it.
local noticesAnHour = 120

local function mayNotify(lane, kind)
  if not lane.notices or lane.notices.since <= now - 3600 * 1000 then
    lane.notices = { since = now }
  end
  lane.notices[kind] = (lane.notices[kind] or 0) + 1
  return lane.notices[kind] <= noticesAnHour
end

-- Notices wait in an outbox, written with the change that they report.
local function notify(lane, kind, details)
  if lane.run.tenant ~= '_pombo' and mayNotify(lane, kind) then
    details.id, details.type, details.tenant, details.subscription_id = tick(), kind, lane.run.tenant, lane.id
    later('RPUSH', root .. 'notices', cjson.encode(details))
  end
end

-- Failures are gathered: the sweeper reports a lane's at most twice a minute.
local function countFailed(lane)
  if not lane.unreported then
    later('ZADD', root .. 'reports', int(math.max(now + 1000, (lane.reported or 0) + 30000)), lane.run.name)
  end
  lane.unreported = (lane.unreported or 0) + 1
end

-- Abandons some of a disabled or deleted lane's deliveries. The lane stays due
-- until none is left.
local function drain(lane)
  if lane.pending == 0 or budget < 1 then
    return
  end
  flush()
  for _, ref in ipairs(call('ZRANGE', lane.run.key .. 'pending', '0', int(budget - 1))) do
    budget = budget - 1
    if lane.status == 'disabled' then
      abandon(lane, ref, 'failed', disabled)
      countFailed(lane)
    else
      abandon(lane, ref, 'canceled', deleted)
    end
  end
  flush()
end
