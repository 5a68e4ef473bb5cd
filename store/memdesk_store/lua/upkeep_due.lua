#!lua flags=no-writes
-- include: window
-- Returns {is something to be erased, are copies to be refiled, is the scope of an earlier format}.
-- It is apart from the scripts that do those things, so that a read-only server can still be read.
local meta = call('HMGET', K.meta, 'born', 'format')
return {erasure_due(), call('EXISTS', K.refiling) == 1, meta[1] and not meta[2]}
