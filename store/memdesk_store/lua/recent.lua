#!lua flags=no-writes
-- include: window
-- Reads the gate's cache: all of it, or only what is new if the caller's copy is still a true prefix.
-- Returns {version, sequence number, is a TTL due, is this all, entries}.
local known_version, known_seq = ARGV[1], ARGV[2]

local version, seq = window_state()
local whole = version ~= known_version or (seq or 0) < tonumber(known_seq)
local entries = call('ZRANGEBYSCORE', K.recent, whole and '-inf' or '(' .. known_seq, '+inf')
return {version, seq or 0, expiry_due(), whole, entries}
