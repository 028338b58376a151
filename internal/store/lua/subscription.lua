-- Creates (lane number 0), changes or deletes a subscription, if its tenant's
-- are still as the caller last saw them. Answers "stale" or "saved".

local name, version, laneNumber = text(), text(), number()
local document, settings, status, reset = text(), cjson.decode(text()), text(), text() == '1'
local firstWindow = 4

if tenantOf(name).version ~= version then
  return commit('stale')
end
if laneNumber ~= 0 then
  evenIfFull() -- to resume, mend or delete a subscription is how room is made
end

local tenant = useTenant(name)
local lane
if laneNumber == 0 then
  tenant.lanes = tenant.lanes + 1
  laneNumber = tenant.lanes
  lane = adopt(name .. '/' .. int(laneNumber), { window = firstWindow, flying = 0, pending = 0 })
else
  lane = laneOf(name .. '/' .. int(laneNumber))
end

if status == 'deleted' then
  delete(lane)
  drain(lane)
  return commitLanes('saved')
end

-- Deliveries that set out before the lane was ordered hold their keys too.
if settings.ordered and not lane.ordered then
  local refs = call('ZRANGE', lane.run.key .. 'pending', '0', '4999')
  table.sort(refs)
  for _, ref in ipairs(refs) do
    if tonumber(turnOf(ref)) <= now and call('HSETNX', lane.run.key .. 'holders', orderingKeyOf(ref), ref) == 1 then
      lane.holders = (lane.holders or 0) + 1
    end
  end
end

call('HSET', root .. name .. '/subscriptions', int(laneNumber), document)
lane.id, lane.max, lane.timeout, lane.rate, lane.ordered = settings.id, settings.max, settings.timeout, settings.rate, settings.ordered
setStatus(lane, status, status == 'disabled' and lane.reason or nil)
if reset then
  closeBreaker(lane)
  lane.hold, lane.reset, lane.window = nil, lane.version, math.min(lane.window, firstWindow)
end
return commitLanes('saved')
