#!lua flags=no-writes
-- The first rows after a sequence number in each of the given status sets, as id, number, id, number, ...
-- It is one step so that a row which changes status is neither missed nor seen twice.
local after, limit = ARGV[1], ARGV[2]

local flat = {}
for at = 3, #ARGV do
  for _, value in ipairs(call('ZRANGEBYSCORE', ARGV[at], '(' .. after, '+inf', 'WITHSCORES', 'LIMIT', 0, limit)) do
    flat[#flat + 1] = value
  end
end
return flat
