-- An import goes tenant by tenant, and the "finished" list is in order of time,
-- so imported events wait in a sorted set until all are in. This moves some to
-- the list, and answers "more" if it may have left any.

evenIfFull()
local rows = call('ZPOPMIN', root .. 'imported', '500')
for i = 1, #rows, 2 do
  later('RPUSH', root .. 'finished', int(tonumber(rows[i + 1])) .. ' ' .. rows[i])
end
return commit(#rows > 0 and 'more' or 'done')
