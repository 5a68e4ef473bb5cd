-- include: changes, messages, audit, postings, times, vectors, keyed
local HEIRS_A_SIDE = 10

-- The equal child that lives longest, of the oldest and newest copies. A copy comes before a head,
-- which may have a set of its own.
local function heir_of(row, heads)
  local prefix, candidates = set_of(row) .. '\nc', {}
  local oldest = starting(K.links, prefix, HEIRS_A_SIDE)
  for at, link in ipairs(oldest) do candidates[at] = load(last_part(link)) end
  if #oldest == HEIRS_A_SIDE then
    local newest = call('ZREVRANGEBYLEX', K.links, '(' .. prefix .. '\255', '(' .. oldest[#oldest], 'LIMIT', 0, HEIRS_A_SIDE)
    for at = #newest, 1, -1 do candidates[#candidates + 1] = load(last_part(newest[at])) end
  end
  local heir
  for _, child in ipairs(oldest[1] and candidates or heads) do
    if child.fp == row.fp and (not heir or (child.expires or math.huge) > (heir.expires or math.huge)) then
      heir = child
    end
  end
  return heir
end

-- Puts an equal child in the place of a row that is about to go.
local function succeed(row, heir, was_pending)
  heir.replaced_by, heir.released, heir.ended, heir.closed = row.replaced_by, row.released, row.ended, row.closed
  if heir.link == 'copy' then
    heir.inherited = set_of(row)
    call('HSET', K.heirs, heir.inherited, heir.id)
  end
  move(heir, row.status, place_of(row))
  if heir.inherited and not has_copies(heir) then
    give_up_set(heir)
    save(heir)
  end
  if was_pending then enqueue(heir.id) end
  if not row.replaced_by then return end
  call('ZREM', K.versions, row.replaced_by .. '\n' .. row.id)
  local successor = load(row.replaced_by)
  if successor and successor.replaced == row.id then
    successor.replaced = heir.id
    save(successor)
  end
end

-- Finds a place for the rows beneath a row that is about to go. Returns the one that takes its own, and those
-- that are active again.
local function rehome_children(row, was_pending)
  local heads, freed = child_heads(row), {}
  local heir = heir_of(row, heads)
  if not has_copies(row) then give_up_set(row) end
  if heir then succeed(row, heir, was_pending) end
  for _, child in ipairs(heads) do
    if child ~= heir then
      local place = place_of(child)
      if heir or row.parent then
        place.parent = heir and heir.id or row.parent
        if not heir and row.link == 'contained' then place.link, place.why = row.link, row.why end
        move(child, child.status, place)
      else
        child.replaced_by, child.ended = row.replaced_by, row.ended
        move(child, row.status)
        if row.status == 'active' then
          enqueue(child.id)
          freed[#freed + 1] = child
        end
      end
    end
  end
  return heir, freed
end

local function tombstone(row, reason)
  if reason == 'ttl' then return row.audit .. ' ttl' end
  if row.mark then return row.audit .. ' ' .. row.mark end
  local text, attributes = call('HGET', K.texts, row.id), call('HGET', K.attributes, row.id) or ''
  work = work + (#text + #attributes) / 500
  return row.audit .. ' ' .. content_mark(text, attributes)
end

-- The ids that this script has erased.
local erased = {}

-- Erases this one row. Rows beneath it stay: an equal one takes its place, or they all move up.
-- A message that is forgotten takes along the facts that rest on it alone.
local function erase(row, reason)
  local was_pending = call('ZSCORE', K.pending, row.id)
  local closed, heir, freed = unindex(row), nil, {}
  if row.link ~= 'copy' then heir, freed = rehome_children(row, was_pending) end
  -- The versions that it replaced are still earlier versions of what an equal row says.
  local equal = heir and heir.id or row.link ~= 'contained' and row.parent
  if equal and starting(K.versions, row.id .. '\n', 1)[1] then call('ZADD', K.versions, 0, equal .. '\n' .. row.id) end

  if row.message then leave_session(row) end
  call('HSET', K.erased, row.id, tombstone(row, reason))
  for _, key in ipairs{K.states, K.texts, K.attributes} do call('HDEL', key, row.id) end
  call('ZREM', K.expiry, row.id)
  call('ZREM', K.changed, row.id)
  unpost(row.seq)
  -- The lineage of its copies names this row, and so must lead on to the heir.
  if heir or call('STRLEN', K.lineage) > row.seq * 8 then
    call('SETRANGE', K.lineage, row.seq * 8, struct.pack('<I4i4', heir and heir.seq or 0, 0))
  end
  for _, model in ipairs(call('HKEYS', K.embedders)) do
    call('HDEL', vectors_key(model), row.seq)
    call('ZREM', refused_key(model), row.id)
  end
  unload(row.id)
  audit{action = 'memory.forget', decision = 'erase', reason = reason, row = row.id}
  erased[#erased + 1] = row.id
  work = work + 15
  bridge(row, closed, heir)
  for _, child in ipairs(freed) do reopen(child) end
  if row.message then end_extraction(row.id) end
  for _, id in ipairs(uncite(row)) do
    if reason == 'forget' then erase(load(id), reason) end
  end
  -- A writer may have died before it erased a key's earlier version, which must not become current again.
  local earlier = unlist_from_key(row.id)
  if earlier and work < ENOUGH_WORK then
    erase(load(earlier), reason)
  elseif earlier then
    expire_at(load(earlier), NOW) -- Every read erases it first.
  end
end
