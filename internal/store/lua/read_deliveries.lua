-- Returns each delivery's status (empty if it is not here) and journal, and for
-- a pending one its place in the lane and its time there. It stops early once
-- the journals are long, since every tenant waits while it copies them.

local function placeOf(name, key, ref)
  if call('ZSCORE', root .. 'leases', name .. ' ' .. ref) then
    return 'leases', ''
  end
  for _, queue in ipairs({ 'backlog', 'retries' }) do
    local score = call('ZSCORE', key .. queue, ref)
    if score then
      local holder = call('HGET', key .. 'holders', string.match(ref, ':(.*)', 35))
      if not holder or holder == ref or tonumber(score) > now then
        return queue, int(tonumber(score))
      end
    end
  end
  return 'lines', ''
end

local function statusOf(name, key, position)
  for _, status in ipairs({ 'succeeded', 'failed', 'canceled' }) do
    if call('ZSCORE', key .. status, position) then
      return status, '', ''
    end
  end
  local ref = at(key .. 'pending', position)
  if ref then
    return 'pending', placeOf(name, key, ref)
  end
  return '', '', ''
end

local withJournals = text() == '1'
local rows, room = {}, 512 * 1024
while more() and room > 0 do
  local name, position = text(), text()
  local key, length = root .. name .. '/', #rows
  rows[length + 1], rows[length + 2], rows[length + 3] = statusOf(name, key, position)
  rows[length + 4] = withJournals and call('HGET', key .. 'journals', position) or ''
  room = room - #rows[length + 4]
end
return rows
