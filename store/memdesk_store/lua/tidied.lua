#!lua
-- include: base
-- Moves the tidy's cursor forward. With a lease it renews the scope's claim; without, the tidy is done.
-- ARGV[4] names a second cursor to move: that of the models which saw the rows.
local born, seq, lease_ms = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])

-- The scope may have been erased, or erased and begun again, since the batch was read.
for _, cursor in ipairs{'tidied', ARGV[4]} do
  local meta = call('HMGET', K.meta, 'born', cursor)
  if meta[1] == born and seq > tonumber(meta[2] or 0) then call('HSET', K.meta, cursor, seq) end
end
if lease_ms then call('ZADD', S.untidy, 'XX', NOW + lease_ms, SCOPE) else call('ZREM', S.untidy, SCOPE) end
