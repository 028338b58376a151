-- Takes or renews a chore, unless someone else has it.

local key, holder, lease = root .. 'chore:' .. text(), text(), text()
if (call('GET', key) or holder) ~= holder then
  return commit('taken')
end
evenIfFull()
call('SET', key, holder, 'PX', lease)
return commit('held')
