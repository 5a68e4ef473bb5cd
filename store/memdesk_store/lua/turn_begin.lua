#!lua
-- include: turns
-- Takes a scope's turn, or renews it for its holder. Returns whether the caller may go on.
local key, mark, lease_ms, renewal = ARGV[1], ARGV[2], ARGV[3], ARGV[4] == '1'

if renewal then return holds(key, mark) and call('PEXPIRE', key, lease_ms) end
if ask_for_another(key) then return false end
if has_rows() then call('SET', key, mark, 'PX', lease_ms) end
return true
