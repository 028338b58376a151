-- Notes that an import is about to put a tenant's events straight into the
-- archive, as retire.lua does for those that it moves there.

local tenant, place, named = changeTenant(text()), text(), text() == '1'
if place > (tenant.archived or '') then
  tenant.archived = place
end
if named and not tenant.named then
  tenant.named, tenant.version = true, tick()
end
return commit('done')
