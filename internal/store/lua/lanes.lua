-- A lane is one subscription's queue and window. Its state is one JSON document
-- (LaneState in lane.go has the fields), and its pending deliveries are each in
-- exactly one place:
--   backlog  not yet tried, by the time of their turn
--   retries  waiting for another attempt, by its time
--   lines    behind another delivery with the same ordering key
--   leases   being sent; one set for the partition, by deadline
-- A delivery is written as a ref, "<turn>:<position>:<size>:<ordering key>".

local lanesKey, wakesKey, leasesKey = root .. 'lanes', root .. 'wakes', root .. 'leases'
local alarmHorizon = 2 * 3600 * 1000
local lanes, touched = {}, {}

local function positionOf(ref)
  return sub(ref, 18, 33)
end
local function turnOf(ref) -- in milliseconds
  return sub(ref, 1, 13)
end
local function sizeOf(ref)
  return tonumber(match(ref, '%d+', 35))
end
local function orderingKeyOf(ref)
  return match(ref, ':(.*)', 35)
end

-- Makes a lane of its stored state; lane.run holds what lasts for this script only.
local function adopt(name, lane)
  lane.run = { name = name, key = root .. name .. '/', tenant = match(name, '^[^/]+'), wanted = false }
  lanes[name] = lane
  touched[#touched + 1] = lane
  return lane
end

local function laneOf(name)
  local lane = lanes[name]
  if lane then
    return lane
  end
  local stored = call('HGET', lanesKey, name)
  return stored and adopt(name, cjson.decode(stored))
end

local function isClosed(lane)
  return lane.status == 'disabled' or lane.status == 'deleted'
end

-- lane.backlog and lane.retries are never later than their queue's first score.
local function expect(lane, queue, score)
  score = tonumber(score)
  if not lane[queue] or score < lane[queue] then
    lane[queue] = score
  end
end

local function push(lane, queue, score, ref)
  call('ZADD', lane.run.key .. queue, score, ref)
  expect(lane, queue, score)
end

-- Returns the whole attempts that the rate limit allows now.
local function allowance(lane)
  local burst = math.max(1, lane.rate)
  lane.tokens = math.min(burst, (lane.tokens or burst) + (now - (lane.refilled or now)) * lane.rate / 1000)
  lane.refilled = now
  return math.floor(lane.tokens)
end

-- Returns how many more deliveries the window lets out.
local function vacancies(lane)
  if lane.breaker then
    return (lane.breaker.probe or lane.flying >= lane.max) and 0 or 1
  end
  return math.min(lane.window, lane.max) - lane.flying
end

-- Returns when the lane next has work for a worker, or nil if it has none or
-- waits for a delivery in flight.
local function nextWork(lane)
  if lane.pending == 0 or lane.status == 'paused' then
    return nil
  elseif isClosed(lane) or (lane.lined and not lane.ordered) then
    return now
  elseif vacancies(lane) < 1 or lane.run.crowded then
    return nil
  end

  local untried = lane.backlog
  if untried and lane.gate and untried > lane.gate.at then
    untried = nil
  end
  local due = math.min(untried or math.huge, lane.retries or math.huge)
  if due == math.huge then
    return nil
  end
  if lane.breaker then
    due = math.min(math.max(due, lane.breaker.at), lane.breaker.free and untried or math.huge)
  end
  if lane.rate and allowance(lane) < 1 then
    due = math.max(due, now + math.max(20, math.ceil((1 - lane.tokens) * 1000 / lane.rate)))
  end
  return math.max(due, lane.hold or 0)
end

-- Keeps the invariant: a lane with work has a wake-up time, and a task on its way.
local function schedule(lane, name)
  local wake = nextWork(lane)
  if wake and wake <= now then
    if lane.wake and lane.wake <= now and not lane.run.answered then
      return -- called already
    end
    wake = now
    calls[#calls + 1] = name .. ' 0 0'
  elseif wake and wake > now + alarmHorizon then
    wake = wake - alarmHorizon -- the sweeper sets the alarm then, so that stale ones don't pile up
  elseif wake and (not lane.alarm or lane.alarm <= now or wake < lane.alarm) then
    lane.alarm = wake
    calls[#calls + 1] = name .. ' ' .. int(wake - now) .. ' ' .. int(wake)
  end

  if wake and wake ~= lane.wake then
    later('ZADD', wakesKey, int(wake), name)
  elseif not wake and lane.wake then
    later('ZREM', wakesKey, name)
  end
  lane.wake = wake
end

-- A deleted lane goes with the last of its history.
local function isSpent(lane)
  local key = lane.run.key
  return lane.status == 'deleted' and lane.pending == 0 and lane.flying == 0
    and call('EXISTS', key .. 'succeeded', key .. 'failed', key .. 'canceled') == 0
end

-- Ends a script that may have touched lanes.
local function commitLanes(answer)
  flush()
  for _, lane in ipairs(touched) do
    local run = lane.run
    schedule(lane, run.name)
    if isSpent(lane) then
      later('HDEL', lanesKey, run.name)
      later('HDEL', root .. run.tenant .. '/subscriptions', string.match(run.name, '%d+$'))
    else
      lane.run = nil
      later('HSET', lanesKey, run.name, cjson.encode(lane))
    end
  end
  return commit(answer)
end

-- What a pending event counts for in its tenant's backlog.
local function weightOf(size)
  return size + 700
end
local deliveryWeight = 300
