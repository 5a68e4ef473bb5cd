#!lua flags=no-writes
-- The first rows after a sequence number in each of the given status sets, as id, number, id, number, ...
-- It is one step so that a row which changes status is neither missed nor seen twice.
local after, limit, backward = ARGV[1], ARGV[2], ARGV[3] == '1'
local command, stop = backward and 'ZREVRANGEBYSCORE' or 'ZRANGEBYSCORE', backward and '-inf' or '+inf'

local flat = {}
for at = 4, #ARGV do
  for _, value in ipairs(call(command, ARGV[at], '(' .. after, stop, 'WITHSCORES', 'LIMIT', 0, limit)) do
    flat[#flat + 1] = value
  end
end
return flat
