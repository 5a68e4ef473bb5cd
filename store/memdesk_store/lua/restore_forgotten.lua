#!lua flags=allow-oom
-- include: erase
-- Notes the first of an export's forgotten ids, and returns how many it got through.
-- ARGV: each id, its first audit entry, and '1' if the export had the row too: it was erased meanwhile.
local done = 0
for at = 1, #ARGV, 3 do
  local row = load(ARGV[at])
  if not row then
    -- Its own entries may have been passed over, and retention goes by the last one that names it.
    if call('HSETNX', K.erased, ARGV[at], ARGV[at + 1]) == 1 and not starting(K.mentions, ARGV[at] .. '\n', 1)[1] then
      audit{action = 'memory.restore', decision = 'erase', reason = 'restored', row = ARGV[at]}
    end
  elseif ARGV[at + 2] == '1' then
    erase(row, 'forget')
  end
  done = done + 1
  if work > ENOUGH_WORK then break end
end
return done
