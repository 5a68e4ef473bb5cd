-- include: base
local function due_at(time)
  call('ZADD', S.due, 'LT', time, SCOPE)
end

local function enqueue(id)
  call('ZADD', K.pending, 'NX', NOW, id)
  due_at(NOW)
end

local function dequeue(id)
  call('ZREM', K.leases, id)
  call('HDEL', K.attempts, id)
  call('ZREM', K.dead, id)
  return call('ZREM', K.pending, id) == 1
end
