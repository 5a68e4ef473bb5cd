#!lua flags=allow-oom
-- include: erase
-- Erases some of the rows whose TTL has ended, and goes on with what other scripts left unfinished.
-- Returns whether more may be waiting. With the argument 'ttl' it sees to TTLs alone.
local function expire_one()
  local id = call('ZRANGEBYSCORE', K.expiry, '-inf', NOW, 'LIMIT', 0, 1)[1]
  local row = id and load(id)
  if row then erase(row, 'ttl') elseif id then call('ZREM', K.expiry, id) end
  return id
end

local function unload_one()
  local id = call('ZRANGE', K.unloading, 0, 0)[1]
  if id then unload(id) end
  return id
end

local function refile_one()
  local set = call('HRANDFIELD', K.refiling)
  if set then refile_some(set) end
  return set
end

for _, step in ipairs(ARGV[1] == 'ttl' and {expire_one} or {expire_one, unload_one, refile_one}) do
  while step() do
    if work > ENOUGH_WORK then return true end
  end
end
return false
