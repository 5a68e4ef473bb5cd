#!lua flags=allow-oom
-- include: base
-- Removes those of the given tombstones that no audit entry names any more. Every erasure is audited,
-- so they are older than the log. Returns whether there were any.
local removed = false
for _, id in ipairs(ARGV) do
  -- An id that still names a set of copies must not be given to a new row.
  local needed = starting(K.mentions, id .. '\n', 1)[1] or call('HEXISTS', K.heirs, id) == 1
  if not needed and call('HDEL', K.erased, id) == 1 then
    call('HINCRBY', K.meta, 'trimmed', 1)
    call('ZREMRANGEBYLEX', K.versions, '[' .. id .. '\n', '(' .. id .. '\n\255')
    removed = true
  end
end
return removed
