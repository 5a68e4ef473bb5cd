#!lua flags=allow-oom
-- include: erase
-- Erases some of the rows whose TTL has ended, and returns whether more may be waiting.
local BATCH, POSTINGS = 100, 2000

local ids = call('ZRANGEBYSCORE', K.expiry, '-inf', NOW, 'LIMIT', 0, BATCH)
for _, id in ipairs(ids) do
  if unposted > POSTINGS then return true end
  local row = load(id) -- It may have gone with a later version of its key.
  if row then erase(row, 'ttl') end
end
return #ids == BATCH
