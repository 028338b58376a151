-- Notes the last place in each tenant's feed that is about to expire from the archive.

evenIfFull()
while more() do
  local name, place = text(), text()
  local tenant = tenantOf(name)
  if tenant.created and place > (tenant.expired or '') then
    changeTenant(name).expired = place
  end
end
return commit('done')
