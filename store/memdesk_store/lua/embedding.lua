#!lua
-- include: base, turns
-- Notes when a task to embed was sent. Returns 'send' if the caller must send one, 'overdue' if the last
-- was sent over a lease ago, and otherwise false. ARGV: the lease; '1' if an overdue task is known to be lost.
local lease_ms, lost = tonumber(ARGV[1]), ARGV[2] == '1'

local sent = tonumber(call('GET', K.embedding))
if not has_rows() or (sent and NOW - sent < lease_ms) then return false end
if sent and not lost then return 'overdue' end
call('SET', K.embedding, NOW)
return 'send'
