#!lua flags=no-writes
-- Reads the gate's cache: all of it, or only what is new if the caller's copy is still a true prefix.
-- Returns {version, sequence number, is a TTL due, is this all, entries}.
local known_version, known_seq = ARGV[1], ARGV[2]

local meta = call('HMGET', K.meta, 'born', 'cache_edits', 'seq')
local version, seq = (meta[1] or '') .. ':' .. (meta[2] or ''), meta[3] or '0'
local whole = version ~= known_version or tonumber(seq) < tonumber(known_seq)
local expires = call('ZRANGE', K.expiry, '0', '0', 'WITHSCORES')[2]
local due = false
if expires then
  local clock = call('TIME')
  due = tonumber(expires) <= clock[1] * 1000 + clock[2] / 1000
end
return {version, seq, due, whole, call('ZRANGEBYSCORE', K.recent, whole and '-inf' or '(' .. known_seq, '+inf')}
