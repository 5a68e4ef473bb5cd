#!lua
-- include: dead
-- Leases pending rows to a worker and returns their ids. Also notes when the scope is next due.
local batch, lease_ms, max_attempts = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])

local claimed = {}

local function lease(id)
  call('ZADD', K.leases, NOW + lease_ms, id)
  call('HINCRBY', K.attempts, id, 1)
  claimed[#claimed + 1] = id
end

-- A row whose lease ran out is retried alone: if it is what kills workers, it takes no others with it.
for _, id in ipairs(call('ZRANGEBYSCORE', K.leases, '-inf', NOW, 'LIMIT', 0, batch)) do
  count('failed')
  if tonumber(call('HGET', K.attempts, id)) < max_attempts then
    lease(id)
    break
  end
  give_up(id)
end

if not claimed[1] then
  for _, id in ipairs(call('ZRANGE', K.pending, 0, batch + call('ZCARD', K.leases) - 1)) do
    if #claimed < batch and not call('ZSCORE', K.leases, id) then lease(id) end
  end
end

call('ZREM', S.due, SCOPE)
if call('ZCARD', K.pending) > call('ZCARD', K.leases) then due_at(NOW) end
local meta = call('HMGET', K.meta, 'seq', 'indexed', 'changes', 'indexed_change')
if meta[1] ~= meta[2] or (meta[3] or '0') ~= (meta[4] or '0') then due_at(NOW) end
for _, key in ipairs{K.leases, K.expiry} do
  local first = call('ZRANGE', key, 0, 0, 'WITHSCORES')[2]
  if first then due_at(first) end
end
return claimed
