#!lua flags=allow-oom
-- include: turns
-- Ends the caller's turn, and returns whether another was asked for meanwhile.
local key, mark = ARGV[1], ARGV[2]

return holds(key, mark) and call('GETDEL', key) ~= mark
