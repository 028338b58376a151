-- Notes that an import is about to put a tenant's events straight into the
-- archive, as retire.lua does for those that it moves there.

local name, place, greatestID, lastLane = text(), text(), text(), number()
local tenant = changeTenant(name)
tenant.lanes = math.max(tenant.lanes, lastLane) -- one may have been made during the export
if place > (tenant.archived or '') then
  tenant.archived = place
end
if greatestID ~= '' then
  noteArchivedID(name, greatestID)
end
return commit('done')
