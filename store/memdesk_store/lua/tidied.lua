#!lua
-- include: base
-- Moves the tidy's cursor forward. With a lease it renews the scope's claim; without, the tidy is done.
-- ARGV[4] names a second cursor to move: that of the models which saw the rows.
-- ARGV[5], if given, is the batch that is begun and not finished (see work.py), or '' for none.
local born, seq, lease_ms, unfinished = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[5]

-- The scope may have been erased, or erased and begun again, since the batch was read.
if call('HGET', K.meta, 'born') == born then
  for _, cursor in ipairs{'tidied', ARGV[4]} do
    if seq > tonumber(call('HGET', K.meta, cursor) or 0) then call('HSET', K.meta, cursor, seq) end
  end
  if unfinished == '' then
    call('HDEL', K.meta, 'unfinished')
  elseif unfinished then
    call('HSET', K.meta, 'unfinished', unfinished)
  end
end
if lease_ms then call('ZADD', S.untidy, 'XX', NOW + lease_ms, SCOPE) else call('ZREM', S.untidy, SCOPE) end
