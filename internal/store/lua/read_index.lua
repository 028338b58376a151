-- Merges ranges of sorted sets that are scored by position. Returns up to limit
-- pairs of a position and the number of the set that has it, and more on a tie.

local newestFirst, low, high, limit = text() == '1', text(), text(), number()
local found, index = {}, 0

local function ahead(a, b)
  if newestFirst then
    return a[1] > b[1]
  end
  return a[1] < b[1]
end

while more() do
  local key = root .. text()
  local rows = newestFirst and call('ZREVRANGEBYSCORE', key, high, low, 'WITHSCORES', 'LIMIT', '0', int(limit))
    or call('ZRANGEBYSCORE', key, low, high, 'WITHSCORES', 'LIMIT', '0', int(limit))
  for i = 2, #rows, 2 do
    found[#found + 1] = { tonumber(rows[i]), index }
  end
  index = index + 1

  -- With a full page in hand, the other sets need only offer what could enter it.
  if #found >= 2 * limit or (#found >= limit and not more()) then
    table.sort(found, ahead)
    local edge = found[limit][1]
    while found[#found][1] ~= edge do
      table.remove(found) -- miniredis would go on sorting a slot that is only set to nil
    end
    if newestFirst then
      low = int(edge)
    else
      high = int(edge)
    end
  end
end

local rows = {}
for _, entry in ipairs(found) do
  rows[#rows + 1] = int(entry[1])
  rows[#rows + 1] = int(entry[2])
end
return rows
