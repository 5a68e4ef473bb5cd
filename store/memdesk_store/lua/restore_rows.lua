#!lua
-- include: groups, audit
-- Stores exported rows as they were, without the gate. A row that is already here is left as it is.
-- Returns 'restored', 'present', 'erased' or 'taken' for each.
-- ARGV: '1' if the scope held rows before the restore; then each row's JSON, its text and its attributes.
local mixing = ARGV[1] == '1'

-- The store may have moved on since the export, so a link is made only where it still fits.
local function fits(row, parent, place)
  local root = root_of(parent)
  return row.fp and parent.fp == place.fp and parent.link ~= 'copy' and root.id ~= row.id
    and (row.status == 'superseded') == (parent.status == 'superseded')
    and (place.link == 'copy' and parent.fp == row.fp and not starting(K.links, row.id .. '\n', 1)[1]
      or place.link ~= 'copy' and not banned(row, root))
end

local function status_under(parent)
  return parent.status == 'superseded' and 'superseded' or 'merged'
end

-- Rows come in order of arrival, and a longer row arrives after those that it absorbed. Until its
-- parent comes a row is a root, so a restore that is cut short leaves a sound store, and can be run again.
local function adopt_waiting(parent)
  for _, member in ipairs(starting(K.awaiting, parent.id .. '\n')) do
    local child = load(last_part(member))
    if child and child.awaits then
      local place = child.awaits
      child.awaits = nil
      if not child.parent and fits(child, parent, place) then
        child.replaced_by = nil
        move(child, status_under(parent), place)
      else
        save(child)
      end
    end
    call('ZREM', K.awaiting, member)
  end
end

local function first_entry(given)
  local entry = given.audit and call('XRANGE', K.audit, given.audit, given.audit)[1]
  for at = 1, entry and #entry[2] or 0, 2 do
    if entry[2][at] == 'row' and entry[2][at + 1] == given.row.id then return given.audit end
  end
  return audit{action = 'memory.restore', decision = 'create', reason = 'restored', row = given.row.id, first = true}
end

local function restore(given, text, attributes)
  local row, place = given.row, given.place
  if call('HEXISTS', K.states, row.id) == 1 then
    local same = call('HGET', K.texts, row.id) == text and (call('HGET', K.attributes, row.id) or '') == attributes
    return same and 'present' or 'taken'
  end
  if call('HEXISTS', K.erased, row.id) == 1 then return 'erased' end

  row.seq, row.audit = call('HINCRBY', K.meta, 'seq', 1), first_entry(given)
  local parent = place and load(place.parent)
  if parent and fits(row, parent, place) then
    row.status, row.replaced_by = status_under(parent), nil
    row.parent, row.link, row.why, row.run = place.parent, place.link, place.why, place.run
  elseif place and not parent then
    row.awaits = place
    call('ZADD', K.awaiting, 0, place.parent .. '\n' .. row.id)
  end
  local repeats = mixing and row.fp and holder_of(row.fp)
  call('HSET', K.texts, row.id, text)
  if attributes ~= '' then call('HSET', K.attributes, row.id, attributes) end
  index(row)
  if row.expires then call('ZADD', K.expiry, row.expires, row.id) end
  if place and place.run then call('ZADD', K.runs, 0, place.run .. '\n' .. row.id) end
  if row.status == 'active' and row.fp and (given.pending or repeats) then enqueue(row.id) end
  adopt_waiting(row)
  due_at(NOW)
  return 'restored'
end

local outcomes = {}
for at = 2, #ARGV, 3 do outcomes[#outcomes + 1] = restore(cjson.decode(ARGV[at]), ARGV[at + 1], ARGV[at + 2]) end
return outcomes
