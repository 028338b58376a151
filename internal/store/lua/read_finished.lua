-- Returns the time, and the length and first entry of the "finished" list.

local key = root .. 'finished'
return { int(now), int(call('LLEN', key)), call('LINDEX', key, '0') or '' }
