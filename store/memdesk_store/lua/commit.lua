#!lua
-- include: replace, replay, window
-- Stores writes that the gate has judged, in order, and returns {the new sequence number, or 0 if
-- another producer moved it too; an outcome for each write that it took}.
-- It stops after a write that turned out otherwise than the gate expected, as the later ones were
-- judged on that expectation, and when it has done enough.
--
-- ARGV: the scope's name; the sequence number at which candidates were read ('' if they were not);
-- the cache's version if the gate judged against its own copy without reading, else '';
-- then JSON of each write (see writes.py), its text and its attributes.
local scope_name, seen_seq, assumed_version = ARGV[1], tonumber(ARGV[2]), ARGV[3]

local version, seq = window_state()
-- Rows that arrived since the gate looked were not compared with these writes, so review must do it.
local raced = seen_seq ~= nil and seen_seq ~= (seq or 0)
local counters = {}

local cache_sound = call('TYPE', K.recent).ok == 'zset'
-- The copy was out of date after all. Nothing is written: the gate reads, judges again and commits for good.
if assumed_version ~= '' and (raced or assumed_version ~= version or not cache_sound or expiry_due()) then
  return {0, {}}
end
-- The cache can be rebuilt, so a key of the wrong type there must not fail a commit half way.
if not cache_sound then call('DEL', K.recent) end

local function tally(counter, by)
  counters[counter] = (counters[counter] or 0) + by
end

-- `old` is the row that this write replaced, if any.
local function outcome(row, decision, reason, queued, degraded, old)
  local result = {row.status, row.id, decision, reason, root_of(row).id, queued, degraded or false}
  for _, released in ipairs(old and old.replaced_by == row.id and old.released or {}) do
    result[#result + 1] = released.id
  end
  return result
end

local function first_outcome(row)
  -- The entry may be older than the audit log is kept.
  local entry, found = {decision = 'create', reason = 'new'}, call('XRANGE', K.audit, row.audit, row.audit)[1]
  if row.parent then entry = {decision = row.link == 'contained' and 'merge' or 'skip', reason = row.why} end
  for at = 1, found and #found[2] or 0, 2 do entry[found[2][at]] = found[2][at + 1] end
  return outcome(row, entry.decision, entry.reason, call('ZSCORE', K.pending, row.id) ~= false, entry.degraded == '1',
    row.replaced and load(row.replaced))
end

-- Applies the gate's verdict to what is stored now. Returns the decision, its reason and the other rows.
local function decide(row, write, text)
  if not row.fp or write.reason == 'gate:disabled' then return 'create', write.reason, {} end
  local holder = holder_of(row.fp)
  if holder then
    row.status, row.parent, row.link, row.set = 'merged', holder.id, 'copy', set_of(holder)
    row.why = call('HGET', K.texts, holder.id) == text and 'exact' or 'normalized'
    return 'skip', row.why, {holder}
  end
  if not write.targets then return 'create', write.reason, {} end
  local absorbed = {}
  for _, target in ipairs(write.targets) do
    local other = load(target.id)
    if mergeable(other) and other.fp == target.fp and may_join(row, other) then
      if write.reason == 'contained' then
        row.status, row.parent, row.link, row.why = 'merged', other.id, 'contained', 'contained'
        return 'merge', 'contained', {other}
      elseif all_matched(other, target.matched) then
        move(other, 'merged', {parent = row.id, link = 'contained', why = 'contained'})
        absorbed[#absorbed + 1] = other
      end
    end
  end
  if absorbed[1] then return 'modify', 'contains', absorbed end
  return 'create', 'uncertain', absorbed
end

local function commit(write, text, attributes)
  local id = write.id
  local stored = load(id)
  local same = stored and call('HGET', K.texts, id) == text and (call('HGET', K.attributes, id) or '') == attributes
  local refusal = write.said and kept_out(write, text, attributes, stored, same)
  if refusal then return refusal end
  if same then return first_outcome(stored) end
  if stored then return {'TAKEN', 'The id ' .. id .. ' is already used by a memory with other content.'} end
  if call('HEXISTS', K.erased, id) == 1 then
    return {'ERASED', 'The memory with id ' .. id .. ' was forgotten, or its TTL ended. To store it anew, use another id.'}
  end
  local old, code, message
  if write.replaces then
    old, code, message = replaceable(write.replaces)
    -- A spooled write already has its receipt, so it is stored even when it can replace nothing.
    if not old and not write.said then return {code, message} end
  end

  if not seq then
    call('HSET', K.meta, 'born', clock[1] .. '.' .. clock[2], 'format', FORMAT)
    call('HSET', S.scopes, SCOPE, scope_name)
  end
  seq = (seq or 0) + 1
  local row = {id = id, seq = seq, status = 'active', fp = write.fp, norm = write.norm, created = write.created,
    said = write.said}
  if old then supersede(old, row, 'replaces', seq - 1) end
  local decision, reason, others = decide(row, write, text)
  local degraded = write.degraded and decision == 'create'
  local queued = row.status == 'active' and row.fp ~= nil and (raced or (decision == 'create' and reason ~= 'new'))

  row.audit = audit{action = 'memory.ingest.gate', decision = decision, reason = reason, row = id, first = true,
    target = others[1] and others[1].id or write.nearest, score = others[1] and '1' or write.score, degraded = degraded}
  for at = 2, #others do
    audit{action = 'memory.ingest.gate', decision = decision, reason = reason, row = id, target = others[at].id, score = '1'}
  end
  if write.replaces and not old then
    audit{action = 'memory.replace', decision = 'refuse', reason = string.lower(code), row = id,
      target = write.replaces, degraded = true}
  end
  if write.ttl then
    row.expires = write.lapsed and NOW or math.ceil(write.said or NOW) + write.ttl
    call('ZADD', K.expiry, row.expires, id)
    due_at(row.expires)
  end
  call('HSET', K.texts, id, text)
  if attributes ~= '' then call('HSET', K.attributes, id, attributes) end
  index(row)
  if queued then enqueue(id) end

  if row.fp and reason ~= 'gate:disabled' then tally('gate_checked', 1) end
  if others[1] then tally('gate_absorbed', #others) end
  if degraded then tally('gate_failed', 1) end
  if write.said then tally('replayed', 1) end
  if write.bucket then
    call('HINCRBY', S.totals, write.bucket, '1')
    call('HINCRBY', S.totals, 'latency_micros', write.micros)
  end
  return outcome(row, decision, reason, queued, degraded, old)
end

local outcomes, first_seq = {}, seq
for at = 4, #ARGV, 3 do
  local write, before = cjson.decode(ARGV[at]), seq
  local result = commit(write, ARGV[at + 1], ARGV[at + 2])
  outcomes[#outcomes + 1] = result
  local added = seq ~= before and result[1] == 'active'
  if #result <= 3 or (seen_seq and added ~= (write.adds == true)) or work > ENOUGH_WORK then break end
end
if seq ~= first_seq then
  call('HSET', K.meta, 'seq', seq)
  due_at(NOW) -- for the indexes
end
for counter, by in pairs(counters) do count(counter, by) end
return {not raced and seq or 0, outcomes}
