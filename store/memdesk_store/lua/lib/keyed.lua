-- Rows that are the versions of a key (see keyed.py). No other script knows how their ids are made.

-- What the ids of one key's versions begin with, or nil for an ordinary id.
local function key_of(id)
  local key, version = string.match(id, '^(keyed:[%w_-]+:)(%x+)$')
  return key and #key == 29 and #version == 24 and key or nil
end

local function list_under_key(id)
  if key_of(id) then call('ZADD', K.keyed, '0', id) end
end

-- Returns the id of the version before this one, if the row was listed and its key has one.
local function unlist_from_key(id)
  local key = key_of(id)
  if not (key and call('ZREM', K.keyed, id) == 1) then return nil end
  return call('ZREVRANGEBYLEX', K.keyed, '(' .. id, '[' .. key, 'LIMIT', 0, 1)[1]
end
