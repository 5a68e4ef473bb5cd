#!lua flags=allow-oom
-- include: audit, times
-- Returns 'stored', 'erased' or 'unknown'. If the row is not stored, its write may be waiting in a spool,
-- and the time is noted so that the replay drops it.
-- ARGV: the id; then, for a forget that waited in a spool, the fingerprint of its write and its time.
local id, fp, time = ARGV[1], ARGV[2], ARGV[3]

if time and fp ~= '' then note_time(K.erased_prints, fp, time) end
if call('HEXISTS', K.states, id) == 1 then return 'stored' end
local state = call('HEXISTS', K.erased, id) == 1 and 'erased' or 'unknown'
note_time(S.unseen, unseen_field(id), time or exactly_now())
-- This write is known to exist, and may yet arrive from a socket that timed out. Any other id stays free.
if time and call('HSETNX', K.erased, id, '') == 1 then
  audit{action = 'memory.forget', decision = 'erase', reason = 'forget', row = id}
end
return state
