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

-- An erasure leaves a mark for each attempt in flight.
local function isErased(lane, ref)
  return lane.marks and call('HEXISTS', root .. lane.run.tenant .. '/data', positionOf(ref)) == 0
end

local function settle(lane, ref, token, version, outcome, entry, wait, hold, signal)
  if tonumber(call('ZSCORE', leasesKey, leaseOf(lane, ref)) or 0) ~= token then
    return -- the lease ran out, and the attempt is someone else's to make again
  end
  local wasProbe = lane.breaker and lane.breaker.probe == ref
  land(lane, ref, outcome, entry, wait)
  if tonumber(version) < tonumber(lane.reset or 0) then
    return -- the reply says nothing of an endpoint that has since been moved or resumed
  end
  if hold > 0 then
    lane.hold = math.max(lane.hold or 0, now + hold)
  end
  if outcome == 'succeeded' then
    noteSuccess(lane)
  elseif entry ~= '' then
    noteFailure(lane, wasProbe, signal)
  end
end

for _ = 1, number() do
  local lane = laneOf(text())
  local ref, token, version, outcome, entry, entryIfErased = text(), number(), text(), text(), text(), text()
  local wait, hold, signal, handOver = number(), number(), text(), text() == '1'
  if lane then
    if entryIfErased ~= '' and isErased(lane, ref) then
      entry = entryIfErased
    end
    settle(lane, ref, token, version, outcome, entry, wait, hold, signal)
    lane.run.wanted = lane.run.wanted or handOver
  end
end
flush()

while more() do
  local lane, alarm = laneOf(text()), number()
  if lane then
    lane.run.wanted, lane.run.answered = true, true
    if lane.alarm == alarm then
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
