-- Returns each event's header, empty if it is not here, and the lanes that replays added.

local rows = {}
while more() do
  local key, position = root .. text() .. '/', text()
  rows[#rows + 1] = at(key .. 'events', position) or ''
  rows[#rows + 1] = call('HGET', key .. 'late', position) or ''
end
return rows
