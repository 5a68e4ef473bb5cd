#!lua flags=allow-oom
-- include: erase
-- Notes the first of an export's forgotten ids, and returns how many it got through.
-- ARGV: each id, its first audit entry, and '1' if the export had the row too: it was erased meanwhile.
local done = 0
for at = 1, #ARGV, 3 do
  local row = load(ARGV[at])
  if not row then
    call('HSETNX', K.erased, ARGV[at], ARGV[at + 1])
  elseif ARGV[at + 2] == '1' then
    erase(row, 'forget')
  end
  done = done + 1
  if work > ENOUGH_WORK then break end
end
return done
