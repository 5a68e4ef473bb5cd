#!lua flags=allow-oom
-- include: base
-- Removes the given members of a lexical set that end in an id of which neither a row nor a tombstone is left.
-- Returns how many. ARGV: the set's key; then the members.
local removed = 0
for at = 2, #ARGV do
  local id = last_part(ARGV[at])
  if call('HEXISTS', K.states, id) + call('HEXISTS', K.erased, id) == 0 then
    removed = removed + call('ZREM', ARGV[1], ARGV[at])
  end
end
return removed
