#!lua
-- include: groups, audit
-- Undoes a row's merge, or the replacement that it took part in. Returns the id of the row brought back.
-- With a tidy's run id, it acts only if that run made the row's present link.
local id, run = ARGV[1], ARGV[2]

local row = load(id)
if run and not (row and row.status == 'merged' and row.run == run) then return false end
if not row then return refuse('NOTFOUND', unknown(id)) end

local replaced = row.replaced and load(row.replaced)
if replaced and replaced.replaced_by ~= id then replaced = nil end

-- If the write that replaced a row was also a mere copy, the replacement is what its caller wants undone.
if row.status == 'merged' and (run or not (replaced and row.link == 'copy')) then
  local parent, why = load(row.parent), row.why
  ban(row, parent)
  move(row, 'active')
  audit{action = 'memory.revert', decision = 'unmerge', reason = why, row = id, target = parent.id, run = run}
  return id
end

local root = row.status == 'superseded' and root_of(row) or replaced
if not root then
  return refuse('CONFLICT', 'Memory ' .. id .. ' is active and replaced nothing, so there is nothing to revert. ' ..
    'To undo a merge, name the row that was merged.')
end

local successor_id, successor = root.replaced_by, load(root.replaced_by)
if successor and successor.fp ~= root.fp then ban(root, successor) end
root.replaced_by = nil
for _, member in ipairs(subtree(root)) do move(member, member.parent and 'merged' or 'active', place_of(member)) end
audit{action = 'memory.revert', decision = 'restore', reason = 'replaces', row = root.id, target = successor_id}

-- The text may have been said again meanwhile, and two equal rows must not both be active.
for _, member in ipairs(root.fp and starting(K.prints, 'L' .. root.fp, 10) or {}) do
  local equal = load(last_part(member))
  local other = equal.status == 'active' and join_equal(equal)
  if other then
    audit{action = 'memory.revert', decision = 'skip', reason = equal.why, row = equal.id, target = other.id}
  end
end
return root.id
