#!lua flags=no-writes
-- include: base
-- For each id: false, or {state, attributes, text, root id, root's successor, links to its first children}.
-- ARGV: 'text' or 'bare'; which children ('' for all, 'h' for heads) and how many; then the ids.
local with_text, class, limit = ARGV[1] == 'text', ARGV[2], tonumber(ARGV[3])

local rows = {}
for at = 4, #ARGV do
  local id = ARGV[at]
  local row = load(id)
  local root = row and root_of(row)
  rows[at - 3] = row and {
    call('HGET', K.states, id), call('HGET', K.attributes, id), with_text and call('HGET', K.texts, id),
    root.id, root.replaced_by or false,
    (limit == 0 or row.link == 'copy') and {} or starting(K.links, id .. '\n' .. class, limit),
  } or false
end
return rows
