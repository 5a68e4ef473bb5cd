-- Time is the server's, in milliseconds, so that no client's clock can end a lease or a TTL early.
local clock = call('TIME')
local NOW = clock[1] * 1000 + math.floor(clock[2] / 1000)

-- The members of a lexical set that begin with `prefix`. No UTF-8 text holds the byte 255.
local function starting(key, prefix, limit)
  return call('ZRANGEBYLEX', key, '[' .. prefix, '(' .. prefix .. '\255', 'LIMIT', 0, limit or -1)
end

-- Lexical members end in a newline and an id.
local function last_part(member)
  return string.match(member, '[^\n]*$')
end

local function load(id)
  local json = call('HGET', K.states, id)
  if not json then return nil end
  local row = cjson.decode(json)
  row.id = id
  return row
end

local function root_of(row)
  while row.parent do row = load(row.parent) end
  return row
end

local function refuse(code, message)
  return redis.error_reply(code .. ' ' .. message)
end

local function unknown(id)
  return 'There is no memory with id ' .. id .. ' in this scope.'
end
