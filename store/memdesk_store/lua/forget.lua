#!lua flags=allow-oom
-- include: erase
-- Erases a row, its equivalents and all beneath them. Returns {is it done, erased ids, kept ids}.
--
-- A forget that waited in a spool also gives its fingerprint, its time and its age. Its row may never
-- have arrived, and what was written after it is spared.
-- With a fifth argument it erases nothing, and returns the id of a row for each other text that would go.
local id, late_fp, before, age = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local COPIES_A_CALL = 500

local named = load(id)
if not named and not before then return refuse('NOTFOUND', unknown(id)) end
local only_history = named and named.status == 'superseded'

local tops, seen, kept, searched = {}, {}, {}, {}

local function add(row)
  local top = top_equivalent(row)
  if seen[top.id] then return end
  seen[top.id], tops[#tops + 1] = true, top
  if top.parent then kept[top.parent], kept[root_of(top).id] = true, true end
end

-- Equal rows outside the group: history, and writes that the gate did not judge. A revert said that
-- equal rows are distinct, and forgetting history must not take the fact that holds today.
local function add_equal(fp)
  if searched[fp] then return end
  searched[fp] = true
  for _, member in ipairs(starting(K.prints, 'R' .. fp)) do add(load(last_part(member))) end
  local distinct = only_history or call('ZSCORE', K.bans, fp .. '\n' .. fp)
  for _, member in ipairs(starting(K.prints, 'L' .. fp)) do
    if distinct then kept[last_part(member)] = true else add(load(last_part(member))) end
  end
end

if named then add(named) elseif late_fp ~= '' then add_equal(late_fp) end
local heads, at = {}, 1
while tops[at] do
  for _, head in ipairs(subtree(tops[at], true)) do
    heads[#heads + 1] = head
    if head.fp and top_equivalent(head).id == tops[at].id then add_equal(head.fp) end
  end
  at = at + 1
end

if ARGV[5] then
  local others, listed = {}, {[named.fp or id] = true}
  for _, head in ipairs(heads) do
    if not listed[head.fp or head.id] then listed[head.fp or head.id], others[#others + 1] = true, head.id end
  end
  return others
end

local erased = {}

local function forget(row)
  if not row or (before and tonumber(row.created) > before) then return end
  if row.fp then call('HSET', K.erased_prints, row.fp, NOW - (age or 0)) end
  erase(row, 'forget')
  erased[#erased + 1], kept[row.id] = row.id, nil
end

-- A huge group goes in several calls, so that producers are not held up. The named row goes in the last.
for _, head in ipairs(heads) do
  for _, member in ipairs(starting(K.links, head.id .. '\nc')) do
    if #erased == COPIES_A_CALL then return {false, erased, {}} end
    if last_part(member) ~= id then forget(load(last_part(member))) end
  end
end
if named and named.link == 'copy' then forget(load(id)) end
for position = #heads, 1, -1 do forget(load(heads[position].id)) end

-- The write may yet arrive, from a socket that timed out or from another drain of the same spool.
if not named then call('HSETNX', K.erased, id, '') end

local still_there = {}
for kept_id in pairs(kept) do still_there[#still_there + 1] = kept_id end
table.sort(still_there)
return {true, erased, still_there}
