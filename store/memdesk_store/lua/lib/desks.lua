-- include: base
local function desk_key(desk, name)
  return K.desks .. ':' .. desk .. ':' .. name
end

local function drop_desk(desk)
  for _, name in ipairs(DESK_KEYS) do call('UNLINK', desk_key(desk, name)) end
end

-- Takes a memory off every desk that preloaded it. The new revision makes each session read its desk again.
local function unload(id)
  for _, member in ipairs(starting(K.preloads, id .. '\n')) do
    local desk, ref = string.match(member, '\n([^\n]*)\n([^\n]*)$')
    for _, name in ipairs{'slots', 'catalogue', 'originals'} do call('HDEL', desk_key(desk, name), ref) end
    local head = desk_key(desk, 'head')
    call('HSET', head, 'revision', redis.sha1hex(call('HGET', head, 'revision') .. ref))
    call('ZREM', K.preloads, member)
  end
end
