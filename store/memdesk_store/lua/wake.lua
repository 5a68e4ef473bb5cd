#!lua
-- include: turns
-- Returns the mark with which the caller must send a wake-up, or false if it must send none.
-- ARGV: a new mark; how many seconds it lasts; '1' to repeat a wake-up that is waiting already.
local mark, seconds, again = ARGV[1], ARGV[2], ARGV[3] == '1'

if ask_for_another(K.reviewing) then return false end
if not has_rows() then return again and mark end
local waiting = call('SET', K.waking, mark, 'NX', 'GET', 'EX', seconds)
return not waiting and mark or again and waiting
