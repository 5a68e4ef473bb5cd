#!lua flags=no-writes
-- The bytes of each row's text, or 0 for a row that is not there. ARGV: the ids.
local sizes = {}
for at, id in ipairs(ARGV) do sizes[at] = call('HSTRLEN', K.texts, id) end
return sizes
