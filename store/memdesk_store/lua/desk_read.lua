#!lua flags=no-writes
-- include: desks, window
-- Returns {is an erasure due, what the call with this id answered, revision}, followed by the head, the
-- big desk and the slots if the caller's revision is out of date. Too many slots are left to be scanned.
local desk, known, call_id = ARGV[1], ARGV[2], ARGV[3]
local MOST_SLOTS = 2000

local revision = call('HGET', desk_key(desk, 'head'), 'revision') or ''
local reply = {erasure_due(), call_id ~= '' and call('HGET', desk_key(desk, 'calls'), call_id), revision}
if revision ~= known and revision ~= '' then
  reply[4], reply[5] = unpack(call('HMGET', desk_key(desk, 'head'), 'head', 'big'))
  reply[6] = call('HLEN', desk_key(desk, 'slots')) <= MOST_SLOTS and call('HVALS', desk_key(desk, 'slots'))
end
return reply
