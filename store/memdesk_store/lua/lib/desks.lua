-- include: base
local function desk_key(desk, name)
  return K.desks .. ':' .. desk .. ':' .. name
end

local function drop_desk(desk)
  for _, name in ipairs(DESK_KEYS) do call('UNLINK', desk_key(desk, name), desk_key(desk, 'staged:' .. name)) end
  for _, key in ipairs{K.desks, K.staging} do call('HDEL', key, desk) end
  work = work + #DESK_KEYS
end

-- A member of `preloads` may outlive its desk, whose session may since have given the ref to another item.
local function preloaded(member)
  local id, desk, ref = string.match(member, '^([^\n]*)\n([^\n]*)\n([^\n]*)$')
  local entry = call('HGET', desk_key(desk, 'catalogue'), ref)
  if entry and cjson.decode(entry).memory == id then return desk, ref end
end

-- Takes a memory off some of the desks that preloaded it. No desk is read until upkeep.lua has done the
-- rest. The new revision makes each session read its desk again.
local function unload(id)
  local limit = 20
  local members = starting(K.preloads, id .. '\n', limit)
  for _, member in ipairs(members) do
    local desk, ref = preloaded(member)
    if desk then
      for _, name in ipairs{'slots', 'catalogue', 'originals'} do call('HDEL', desk_key(desk, name), ref) end
      local head = desk_key(desk, 'head')
      call('HSET', head, 'revision', redis.sha1hex(call('HGET', head, 'revision') .. ref))
    end
    call('ZREM', K.preloads, member)
    work = work + 7
  end
  if #members < limit then return call('ZREM', K.unloading, id) end
  call('ZADD', K.unloading, 0, id)
  call('ZADD', S.due, 'LT', NOW, SCOPE)
end
