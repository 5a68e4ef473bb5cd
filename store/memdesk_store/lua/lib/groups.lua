-- include: rows
local function children(row, heads_only)
  local found = {}
  for i, member in ipairs(starting(K.links, row.id .. (heads_only and '\nh' or '\n'))) do
    found[i] = load(last_part(member))
  end
  return found
end

-- The row and all beneath it, parents first. The heads alone hold every distinct text.
local function subtree(row, heads_only)
  local rows, at = {row}, 1
  while rows[at] do
    if rows[at].link ~= 'copy' then
      for _, child in ipairs(children(rows[at], heads_only)) do rows[#rows + 1] = child end
    end
    at = at + 1
  end
  return rows
end

-- The highest row that says the same as this one. Its parent, if it has one, merely contains it.
local function top_equivalent(row)
  while row.parent and row.link ~= 'contained' do row = load(row.parent) end
  return row
end

local function ban(a, b)
  if a.fp and b.fp then call('ZADD', K.bans, 0, a.fp .. '\n' .. b.fp, 0, b.fp .. '\n' .. a.fp) end
end

-- Whole groups are compared, or reverted rows could rejoin through a third row.
local function banned(a, b)
  if call('EXISTS', K.bans) == 0 then return false end
  local others = {}
  for _, head in ipairs(subtree(b, true)) do others[head.fp] = true end
  for _, head in ipairs(subtree(a, true)) do
    for _, member in ipairs(starting(K.bans, head.fp)) do
      if others[last_part(member)] then return true end
    end
  end
  return false
end

local function mergeable(row)
  return row ~= nil and row.status == 'active' and row.fp ~= nil
end

-- Similarity is not transitive. `matched` holds the fingerprints that the caller compared with the
-- survivor; a text that joined the group since then is not among them.
local function all_matched(row, matched)
  for _, head in ipairs(subtree(row, true)) do
    if not string.find(matched, head.fp, 1, true) then return false end
  end
  return true
end

-- Attaches an active row to the first row of another group that has its fingerprint, and returns
-- that row and the reason.
local function join_equal(row, run, dry)
  for _, member in ipairs(starting(K.prints, 'L' .. row.fp, 10)) do
    local other = load(last_part(member))
    local root = root_of(other)
    if root.id ~= row.id and (other.seq < row.seq or other.parent) and not banned(row, root) then
      local why = call('HGET', K.texts, row.id) == call('HGET', K.texts, other.id) and 'exact' or 'normalized'
      local link = starting(K.links, row.id .. '\n', 1)[1] and 'equal' or 'copy'
      if not dry then move(row, 'merged', {parent = other.id, link = link, why = why, run = run}) end
      return other, why
    end
  end
end
