-- include: queue, audit
-- Makes a row a dead letter. It stays stored and active. `run` is the tidy's, if that gave up on it.
local function give_up(id, run)
  dequeue(id)
  call('ZADD', K.dead, NOW, id)
  call('ZADD', S.troubled, 0, SCOPE)
  count('dropped')
  audit{action = run and 'memory.tidy' or 'memory.review.ingest', decision = 'drop', reason = 'too_many_attempts',
    row = id, degraded = true, run = run}
end
