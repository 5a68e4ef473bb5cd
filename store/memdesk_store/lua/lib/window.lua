-- include: base
-- A producer's copy of the cache can be brought up to date by appending for as long as `version` holds.
local function window_state()
  local meta = call('HMGET', K.meta, 'born', 'cache_edits', 'seq')
  return (meta[1] or '') .. ':' .. (meta[2] or ''), tonumber(meta[3])
end

local function expiry_due()
  local first = call('ZRANGE', K.expiry, '0', '0', 'WITHSCORES')[2]
  return first ~= nil and tonumber(first) <= NOW
end

-- Whether a reader could see a text that should be gone.
local function erasure_due()
  return expiry_due() or call('EXISTS', K.unloading) == 1
end
