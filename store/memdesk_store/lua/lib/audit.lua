-- Appends an entry and returns its id. `first` marks a row's first entry, which the row's state
-- points at, so that a plain ingest needs no mention.
local function audit(entry)
  local id = call('XADD', K.audit, '*',
    'action', entry.action, 'decision', entry.decision, 'reason', entry.reason,
    'row', entry.row, 'target', entry.target or '', 'score', entry.score or '',
    'degraded', entry.degraded and '1' or '', 'run', entry.run or '')
  if not entry.first then call('ZADD', K.mentions, 0, entry.row .. '\n' .. id) end
  if entry.target then call('ZADD', K.mentions, 0, entry.target .. '\n' .. id) end
  return id
end

local function count(counter, by)
  call('HINCRBY', K.meta, counter, by or '1')
end
