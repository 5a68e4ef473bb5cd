-- include: copies, queue, proposals, keyed
-- A row's state is the truth. Every other structure follows from it, through `index` and `unindex`.
-- A row with no fingerprint (dedupe=False) takes no part in merging. A "head" is any other row but a copy.
local BY_STATUS = {active = K.active, merged = K.merged, superseded = K.superseded}

local function save(row)
  local id, set, parent = row.id, row.set, row.parent
  row.id, row.set, row.parent = nil, nil, set or parent
  call('HSET', K.states, id, cjson.encode(row))
  row.id, row.set, row.parent = id, set, parent
end

local function print_member(row)
  return string.format('%s%s\n%012d\n%s', row.status == 'superseded' and 'R' or 'L', row.fp, row.seq, row.id)
end

local function link_member(row)
  return string.format('%s\n%s\n%012d\n%s', row.set or row.parent, row.set and 'c' or 'h', row.seq, row.id)
end

-- The first row with this fingerprint that is not superseded.
local function holder_of(fp)
  local member = starting(K.prints, 'L' .. fp, 1)[1]
  return member and load(last_part(member))
end

local function cache(row)
  call('ZADD', K.recent, row.seq, row.id .. '\n' .. row.norm)
  call('ZREMRANGEBYRANK', K.recent, 0, -RECENT_ROWS - 1)
end

-- Producers fetch only the cache's new entries until this number moves.
local function cache_reordered()
  call('HINCRBY', K.meta, 'cache_edits', 1)
end

local function uncache(row)
  local oldest = call('ZRANGE', K.recent, 0, 0, 'WITHSCORES')[2]
  if call('ZREMRANGEBYSCORE', K.recent, row.seq, row.seq) == 0 then return end
  cache_reordered()
  for _, id in ipairs(call('ZREVRANGEBYSCORE', K.active, '(' .. oldest, '-inf', 'LIMIT', 0, RECENT_ROWS)) do
    local older = load(id)
    if older.norm then return cache(older) end
  end
end

-- The link outlives both rows, so that the versions before an erased one can still be found.
local function note_version(row)
  if row.replaced_by and not row.awaits then call('ZADD', K.versions, '0', row.replaced_by .. '\n' .. row.id) end
end

-- For a row that has no copies left.
local function give_up_set(row)
  call('HDEL', K.heirs, set_of(row))
  call('HDEL', K.refiling, set_of(row))
  row.inherited = nil
end

-- The row's attributes must be stored already.
local function index(row)
  work = work + 6
  if row.link == 'copy' then
    if row.inherited then give_up_set(row) end
    row.set, row.labels = row.set or set_of(load(row.parent)), labels_of(row.id)
    call('ZADD', K.copies, '0', copy_member(row))
  elseif row.fp then
    call('ZADD', K.prints, '0', print_member(row))
  end
  save(row)
  list_under_key(row.id)
  call('ZADD', BY_STATUS[row.status], row.seq, row.id)
  if row.parent then call('ZADD', K.links, '0', link_member(row)) end
  if row.status == 'active' and row.norm then cache(row) end
  note_version(row)
end

-- Returns the proposals that this closes, if any.
local function unindex(row)
  work = work + 6
  if row.link == 'copy' then
    -- It may not have been refiled yet.
    call('ZREM', K.merged, row.id)
    call('ZREM', K.superseded, row.id)
    call('ZREM', K.copies, copy_member(row))
  else
    call('ZREM', BY_STATUS[row.status], row.id)
    if row.fp then call('ZREM', K.prints, print_member(row)) end
  end
  if row.parent then call('ZREM', K.links, link_member(row)) end
  if row.status ~= 'active' then return end
  uncache(row)
  dequeue(row.id)
  return close_proposals(row.id)
end

-- Indexes find new rows by sequence number, and older ones that moved or were edited by this.
local function note_change(row)
  call('ZADD', K.changed, call('HINCRBY', K.meta, 'changes', 1), row.id)
  due_at(NOW)
end

-- Gives a stored row another status and place. `under` is nil for a root, else {parent, link, why, run}.
-- A row that ceases to be active keeps the proposals that it was in, for `pass_on` and `reopen`.
local function move(row, status, under)
  row.closed = unindex(row) or row.closed
  under = under or {}
  -- An update of a survivor speaks for the rows that it had then. See `Stored.speaking` in rows.py.
  if under.parent ~= row.parent then row.joined = under.parent and (call('HGET', K.meta, 'updates') or nil) end
  row.status, row.parent, row.link, row.why, row.run = status, under.parent, under.link, under.why, under.run
  row.set, row.labels = nil, nil
  index(row)
  if status == 'active' then cache_reordered() end
  note_change(row)
end

local function place_of(row)
  return row.parent and {parent = row.parent, link = row.link, why = row.why, run = row.run}
end

local function expire_at(row, time)
  row.expires = time
  save(row)
  call('ZADD', K.expiry, time, row.id)
  due_at(time)
end
