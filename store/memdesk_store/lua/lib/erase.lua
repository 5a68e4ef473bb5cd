-- include: groups, audit, desks, postings, vectors
-- The equal child that lives longest, so that a run of expiring copies is re-homed only once.
local function heir_among(row, orphans)
  local heir
  for _, child in ipairs(orphans) do
    if child.fp == row.fp and (not heir or (child.expires or math.huge) > (heir.expires or math.huge)) then
      heir = child
    end
  end
  return heir
end

-- Erases this one row. Rows beneath it stay: an equal one takes its place, or they all move up.
local function erase(row, reason)
  local orphans = row.link == 'copy' and {} or children(row)
  local heir = heir_among(row, orphans)
  local was_pending = call('ZSCORE', K.pending, row.id)
  unindex(row)
  if heir then
    heir.replaced_by = row.replaced_by
    move(heir, row.status, place_of(row))
    if was_pending then enqueue(heir.id) end
  end
  for _, child in ipairs(orphans) do
    if child ~= heir then
      local place = place_of(child)
      if heir or row.parent then
        place.parent = heir and heir.id or row.parent
        if not heir and row.link == 'contained' then place.link, place.why = row.link, row.why end
        move(child, child.status, place)
      else
        child.replaced_by = row.replaced_by
        move(child, row.status)
        if row.status == 'active' then enqueue(child.id) end
      end
    end
  end
  for _, key in ipairs{K.states, K.texts, K.attributes} do call('HDEL', key, row.id) end
  call('ZREM', K.expiry, row.id)
  call('ZREM', K.changed, row.id)
  unpost(row.seq)
  if call('STRLEN', K.lineage) > row.seq * 8 then call('SETRANGE', K.lineage, row.seq * 8, string.rep('\0', 8)) end
  for _, model in ipairs(call('HKEYS', K.embedders)) do call('HDEL', vectors_key(model), row.seq) end
  unload(row.id)
  call('HSET', K.erased, row.id, row.audit)
  audit{action = 'memory.forget', decision = 'erase', reason = reason, row = row.id}
  -- A writer may have died before it erased a key's earlier version, which must not become current again.
  local key = key_of(row.id)
  if key and call('ZREM', K.keyed, row.id) == 1 then
    local earlier = call('ZREVRANGEBYLEX', K.keyed, '(' .. row.id, '[' .. key, 'LIMIT', 0, 1)[1]
    if earlier then erase(load(earlier), reason) end
  end
end
