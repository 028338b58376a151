-- One turn of a worker: settles the attempts that it has made, then claims
-- what those lanes, and the lanes that its tasks named, can send next.
-- Answers with a line for each claim.

evenIfFull()
local cooldown, disableAfter = number(), number()
local longestCooldown = math.max(cooldown, 600000)

local function noteSuccess(lane)
  if lane.failures or lane.breaker then
    closeBreaker(lane)
  end
  lane.window = math.min(lane.window + 1, lane.max)
end

local function noteFailure(lane, wasProbe, signal)
  lane.failures, lane.failing = (lane.failures or 0) + 1, lane.failing or now
  if string.find(signal, 'timeout') then
    lane.window = math.max(1, math.floor(lane.window / 2))
  end

  local breaker = lane.breaker
  if breaker and wasProbe and breaker.at <= now then
    breaker.cooldown = math.min(breaker.cooldown * 2, longestCooldown)
    breaker.at = now + breaker.cooldown
  elseif not breaker and string.find(signal, 'trip') and not isClosed(lane) then
    openBreaker(lane, cooldown)
  end

  if string.find(signal, 'gone') then
    disable(lane, 'gone')
  elseif lane.failures >= 20 and now - lane.failing >= disableAfter then
    disable(lane, 'failing')
  end
end

local function settle(lane, result)
  if tonumber(read('ZMSCORE', leasesKey, result.lease) or 0) ~= result.token then
    return -- the lease ran out, and the attempt is someone else's to make again
  end
  local wasProbe = lane.breaker and lane.breaker.probe == result.ref
  land(lane, result.ref, result.outcome, result.entry, result.wait)
  if lane.reset and result.version < lane.reset then
    return -- the reply says nothing of an endpoint that has since been moved or resumed
  end
  if result.hold > 0 then
    lane.hold = math.max(lane.hold or 0, now + result.hold)
  end
  if result.outcome == 'succeeded' then
    noteSuccess(lane)
  elseif result.entry ~= '' then
    noteFailure(lane, wasProbe, result.signal)
  end
end

local results, looks = {}, {}
local laneNames, tenantNames, leases, events = {}, {}, {}, {}
for i = 1, number() do
  local result = {
    lane = text(), ref = text(), token = number(), version = text(), outcome = text(), entry = text(),
    wait = number(), hold = number(), signal = text(), handOver = text() == '1',
  }
  local tenant = match(result.lane, '^[^/]+')
  result.lease = result.lane .. ' ' .. result.ref
  results[i], leases[i] = result, result.lease
  include(laneNames, result.lane)
  include(tenantNames, tenant)
  include(events, tenant .. '/' .. positionOf(result.ref))
end
while more() do
  local look = { lane = text(), alarm = number() }
  looks[#looks + 1] = look
  include(laneNames, look.lane)
end
readAhead('HMGET', lanesKey, laneNames)
readAhead('HMGET', tenantsKey, tenantNames)
readAhead('HMGET', unfinishedKey, events)
readAhead('ZMSCORE', leasesKey, leases)

for _, result in ipairs(results) do
  local lane = laneOf(result.lane)
  if lane then
    settle(lane, result)
    lane.run.wanted = lane.run.wanted or result.handOver
  end
end
flush()

for _, look in ipairs(looks) do
  local lane = laneOf(look.lane)
  if lane then
    lane.run.wanted, lane.run.answered = true, true
    if lane.alarm == look.alarm then
      lane.alarm = nil -- it is set again if it has gone off early
    end
  end
end

for _, lane in ipairs(touched) do
  if lane.run.wanted then
    take(lane)
  end
end
return commitLanes(table.concat(claims, '\n'))
