-- Opens every script: the partition's keys, its clock and the arguments.
--
-- KEYS[1] is the clock, KEYS[2] the caller's receipt, and KEYS[3] never exists.
-- A missing key beside an existing one makes a Cluster turn the script away
-- while the slot migrates, so that it cannot fail half-way.

-- Locals are found without a look-up.
local call, format, match, sub = redis.call, string.format, string.match, string.sub
local tonumber, ARGV = tonumber, ARGV
local root = string.sub(KEYS[1], 1, -6)

-- Lua's own conversion keeps only 14 digits.
local function int(number)
  return format('%d', number)
end

-- Redis's time, kept from running backwards. Nodes' clocks are never stored.
local time = call('TIME')
local clock = math.max(tonumber(time[1]) * 1000000 + tonumber(time[2]), tonumber(call('GET', KEYS[1]) or 0))
local now = math.floor(clock / 1000)

local argument = 1 -- ARGV[1] belongs to the receipt
local function text()
  argument = argument + 1
  return ARGV[argument]
end
local function number()
  argument = argument + 1
  return tonumber(ARGV[argument])
end
local function more()
  return argument < #ARGV
end

-- Returns the member of a sorted set that has this position as its score.
local function at(key, position)
  return call('ZRANGEBYSCORE', key, position, position)[1]
end
