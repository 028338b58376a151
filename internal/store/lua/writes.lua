-- Follows the prelude in scripts that write.

-- A client repeats a script whose reply it lost. The repeat gets the same reply.
local sequence = tonumber(ARGV[1])
local receipt = sequence > 0 and call('HMGET', KEYS[2], 'sequence', 'reply')
if receipt and receipt[1] and tonumber(receipt[1]) >= sequence then
  return receipt[2]
end

local ticked = false
-- Returns a position: the time in microseconds, never the same twice.
local function tick()
  ticked = true
  clock = clock + 1
  now = math.floor(clock / 1000)
  return int(clock)
end

-- later gathers writes to one key into one command, which flush runs. Commands
-- run in the order of their first use.
local open = { HSET = {}, HDEL = {}, ZADD = {}, ZREM = {}, RPUSH = {} }
local commands = {}
local function later(name, key, first, second)
  local command = open[name][key]
  local length = command and #command
  if length and length < 1000 then -- unpack has a limit
    command[length + 1] = first
    if second then
      command[length + 2] = second
    end
  else
    command = { name, key, first, second }
    open[name][key], commands[#commands + 1] = command, command
  end
end

local function flush()
  for _, command in ipairs(commands) do
    open[command[1]][command[2]] = nil
    call(unpack(command))
  end
  commands = {}
end

-- A full Redis lets a script go on once it has begun by deleting. Work that
-- frees memory, or finishes what was accepted, starts with this.
local function evenIfFull()
  call('DEL', KEYS[3])
end

local tenantsKey = root .. 'tenants'
local tenants = {}

-- Returns a tenant's state; commit saves it if it is marked as changed.
local function tenantOf(name)
  local tenant = tenants[name]
  if not tenant then
    local stored = call('HGET', tenantsKey, name)
    tenant = stored and cjson.decode(stored) or { version = '0', backlog = 0, accepted = 0, lanes = 0 }
    tenants[name] = tenant
  end
  return tenant
end

local function changeTenant(name)
  local tenant = tenantOf(name)
  tenant.changed = true
  return tenant
end

-- Like changeTenant, and puts a new tenant on the list.
local function useTenant(name)
  local tenant = changeTenant(name)
  if not tenant.created then
    tenant.created = tick()
    later('ZADD', root .. 'tenant-list', tenant.created, name)
  end
  return tenant
end

local calls = {} -- lanes that need a worker: "<lane> <milliseconds until then> <alarm>"

-- Ends a script. The reply is the calls, a line break and the answer.
local function commit(answer)
  for name, tenant in pairs(tenants) do
    if tenant.changed then
      tenant.changed = nil
      later('HSET', tenantsKey, name, cjson.encode(tenant))
    end
  end
  flush()
  if ticked then
    call('SET', KEYS[1], int(clock))
  end
  local reply = table.concat(calls, ' ') .. '\n' .. answer
  if sequence > 0 then
    call('HSET', KEYS[2], 'sequence', ARGV[1], 'reply', reply)
    call('EXPIRE', KEYS[2], '120')
  end
  return reply
end
