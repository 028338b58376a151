-- Lets deliveries out of a lane, as far as its window, rate limit, holds and
-- ordering allow.

local claims = {}
local defaultTimeout, leaseSlack = number(), number()
local defaultDeadline = int(now + defaultTimeout + leaseSlack)

-- What this node can still take on, in bytes. No lane gets more than a
-- sixteenth of it, so greedy lanes share it evenly and some is always left.
local room = number()
local attemptWeight = 48 * 1024

local function hasRoom(lane, weight)
  if lane.flying > 0 and (lane.flying + 1) * weight > room / 16 then
    lane.run.crowded = true
  end
  return not lane.run.crowded
end

-- Takes ref's ordering key, or else puts ref in line behind the key's holder.
local function takesKey(lane, ref)
  local holders, key = lane.run.key .. 'holders', orderingKeyOf(ref)
  local holder = call('HGET', holders, key)
  if not holder then
    call('HSET', holders, key, ref)
    lane.holders = (lane.holders or 0) + 1
  elseif holder ~= ref then
    call('ZADD', lane.run.key .. 'lines', '0', key .. ' ' .. ref)
    lane.lined = true
    return false
  end
  return true
end

-- The lease's deadline is also the token that the result must bring.
local function claim(lane, ref)
  local lease, deadline = leaseOf(lane, ref), lane.timeout and int(now + lane.timeout + leaseSlack) or defaultDeadline
  later('ZADD', leasesKey, deadline, lease)
  lane.flying = lane.flying + 1
  if lane.rate then
    lane.tokens = lane.tokens - 1
  end
  if lane.breaker then
    lane.breaker.probe = ref
  end
  local tried = call('HEXISTS', lane.run.key .. 'journals', positionOf(ref)) == 1
  claims[#claims + 1] = lease .. ' ' .. deadline .. ' ' .. lane.version .. (tried and ' tried' or ' new')
end

-- Claims up to count deliveries whose score in queue is at most ripe, and
-- returns how many of count are left.
local function pull(lane, queue, ripe, count)
  local key = lane.run.key .. queue
  while count > 0 and lane[queue] and lane[queue] <= ripe and not lane.run.crowded do
    local rows, taken, lined, most = call('ZRANGE', key, '0', int(count), 'WITHSCORES'), 0, 0, count
    lane[queue] = nil
    for i = 1, #rows, 2 do
      local ref = rows[i]
      local score, weight = tonumber(rows[i + 1]), attemptWeight + sizeOf(ref)
      if taken == most or score > ripe or not hasRoom(lane, weight) then
        lane[queue] = score
        break
      end
      taken = taken + 1
      if not lane.ordered or takesKey(lane, ref) then
        claim(lane, ref)
        room = room - weight
        count = count - 1
      else
        lined = lined + 1
      end
    end
    if taken > 0 then
      call('ZREMRANGEBYRANK', key, '0', int(taken - 1))
    end
    budget = budget - lined
    if budget < 1 then
      break
    end
  end
  return count
end

-- Returns the lines to the backlog of a lane that is no longer ordered.
local function dissolveLines(lane)
  local rows = call('ZPOPMIN', lane.run.key .. 'lines', '500')
  for i = 1, #rows, 2 do
    leaveLine(lane, string.match(rows[i], ' (.*)'))
  end
  lane.lined = #rows == 1000 or nil
end

-- A replay goes first: someone is waiting for it, and so may its ordering key.
local function probe(lane, untriedRipe)
  local breaker = lane.breaker
  if breaker.at <= now then
    pull(lane, 'retries', now, pull(lane, 'backlog', untriedRipe, pull(lane, 'retries', 0, 1)))
  elseif breaker.free and pull(lane, 'retries', 0, 1) == 1 and pull(lane, 'backlog', untriedRipe, 1) == 0 then
    breaker.free = nil
  end
end

local function take(lane)
  if isClosed(lane) then
    return drain(lane)
  end
  if lane.lined and not lane.ordered then
    dissolveLines(lane)
  end
  if lane.status == 'paused' or (lane.hold or 0) > now then
    return
  end
  lane.hold = nil

  local count = vacancies(lane)
  if lane.rate then
    count = math.min(count, allowance(lane))
  end
  local untriedRipe = lane.gate and math.min(now, lane.gate.at) or now
  if not lane.breaker then
    pull(lane, 'backlog', untriedRipe, pull(lane, 'retries', now, count))
  elseif count > 0 then
    probe(lane, untriedRipe)
  end
end
