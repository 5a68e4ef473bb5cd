#!lua flags=allow-oom
-- include: erase
-- Erases some of the rows whose TTL has ended, and returns whether more may be waiting.
local BATCH = 100

local ids = call('ZRANGEBYSCORE', K.expiry, '-inf', NOW, 'LIMIT', 0, BATCH)
for _, id in ipairs(ids) do erase(load(id), 'ttl') end
return #ids == BATCH
