-- include: groups, audit
-- Returns the root that `replaces=id` would supersede, or nil, an error code and a message.
local function replaceable(id)
  local row = load(id)
  if not row then return nil, 'NOTFOUND', unknown(id) end
  local root = root_of(row)
  if row.status == 'superseded' then
    return nil, 'CONFLICT', 'Memory ' .. id .. ' was already replaced by ' .. root.replaced_by .. '.'
  end
  if top_equivalent(row).parent then
    return nil, 'CONFLICT', 'Memory ' .. id .. ' is only a part of the longer memory ' .. root.id ..
      '. Replace that one, or revert this merge first.'
  end
  return root
end

-- The caller saves `successor`.
local function supersede(root, successor, reason)
  root.replaced_by, successor.replaced = successor.id, root.id
  for _, row in ipairs(subtree(root)) do move(row, 'superseded', place_of(row)) end
  audit{action = 'memory.replace', decision = 'supersede', reason = reason, row = root.id, target = successor.id}
end
