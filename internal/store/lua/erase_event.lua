-- Erases an event's data and cancels its pending deliveries.

evenIfFull()
local name, position, header = text(), text(), text()
local key, event = root .. name .. '/', name .. '/' .. position
if call('ZREMRANGEBYSCORE', key .. 'events', position, position) == 0 then
  return commit('absent')
end
call('ZADD', key .. 'events', position, header)
call('HDEL', key .. 'data', position)
while more() do -- a journal may have grown since the caller read it
  local journals, start, cleaned = key .. text() .. '/journals', text(), text()
  local journal = call('HGET', journals, position) or ''
  if sub(journal, 1, #start) == start then
    call('HSET', journals, position, cleaned .. sub(journal, #start + 1))
  end
end

if call('HEXISTS', unfinishedKey, event) == 0 then
  -- A move to the archive that has read the data already must not be the last word.
  call('HINCRBY', root .. 'superseded', event, '1')
  call('RPUSH', root .. 'finished', int(now) .. ' ' .. event)
end
for _, laneNumber in ipairs(call('HKEYS', key .. 'subscriptions')) do
  call('HDEL', key .. 'filter-errors', laneNumber .. ' last') -- it may quote the data
  local ref = at(key .. laneNumber .. '/pending', position)
  if ref then
    abandon(laneOf(name .. '/' .. laneNumber), ref, 'canceled', erased)
  end
end
return commitLanes('done')
