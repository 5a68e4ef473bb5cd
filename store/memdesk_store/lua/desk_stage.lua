#!lua
-- include: desks
-- Sets aside a part of one hash of an empty desk, of which there is too much for one commit.
-- The field '' names the revision that it is for, and what is never committed expires.
-- Returns 0 if another writer has taken over.
-- ARGV: the desk; the hash's name; the revision; '1' for the first part; then fields and values.
local key, revision, first = desk_key(ARGV[1], 'staged:' .. ARGV[2]), ARGV[3], ARGV[4] == '1'
local KEPT_SECONDS = 600

if first then
  call('UNLINK', key)
elseif call('HGET', key, '') ~= revision then
  return 0
end
call('HSET', key, '', revision, unpack(ARGV, 5))
call('HSET', K.staging, ARGV[1], '')
for _, each in ipairs{key, K.staging} do call('EXPIRE', each, KEPT_SECONDS) end
return 1
