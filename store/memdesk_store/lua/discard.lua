#!lua flags=allow-oom
-- include: erase
-- Erases one write, as the end of its TTL would. Rows beneath it stay.
local id = ARGV[1]

local row = load(id)
if not row then return refuse('NOTFOUND', unknown(id)) end
erase(row, 'discard')
