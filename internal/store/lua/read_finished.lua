-- Returns the time, and the length and first entry of the "finished" list,
-- and how many events have an entry there that no longer counts.

local key = root .. 'finished'
return { int(now), int(call('LLEN', key)), call('LINDEX', key, '0') or '', int(call('HLEN', root .. 'superseded')) }
