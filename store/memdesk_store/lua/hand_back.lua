#!lua
-- include: queue
-- Ends the leases of rows whose review was not begun, and takes their attempt back. ARGV: the ids.
for _, id in ipairs(ARGV) do
  if call('ZSCORE', K.leases, id) then
    if call('HINCRBY', K.attempts, id, -1) > 0 then
      call('ZADD', K.leases, NOW, id) -- It has failed before, so it is still to be tried alone.
    else
      call('ZREM', K.leases, id)
      call('HDEL', K.attempts, id)
    end
    due_at(NOW)
  end
end
