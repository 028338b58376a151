-- A tenant remembers the greatest of its callers' ids that the archive holds.
-- A greater one, as ids that rise with time are, needs no look in the archive.

-- Goes by bytes, as Go does; Lua's own comparison goes by the server's locale.
local function sortsAfter(a, b)
  for i = 1, #a do
    local left, right = string.byte(a, i), string.byte(b, i) or -1
    if left ~= right then
      return left > right
    end
  end
  return false
end

local function noteArchivedID(name, id)
  local tenant = tenantOf(name)
  if not tenant.named then
    changeTenant(name).named, tenant.greatest, tenant.version = true, id, tick()
  elseif tenant.greatest and sortsAfter(id, tenant.greatest) then
    changeTenant(name).greatest = id
  end
end
