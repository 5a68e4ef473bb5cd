#!lua flags=allow-oom
-- include: desks
-- Erases a desk and its archive, and those of the given members of `preloads` that no desk has any more.
-- ARGV: the desk, or '' if it is erased already; then the members.
if ARGV[1] ~= '' then
  drop_desk(ARGV[1])
  if call('EXISTS', K.desks, K.meta) == 0 then call('HDEL', S.scopes, SCOPE) end
end
for at = 2, #ARGV do
  if not preloaded(ARGV[at]) then call('ZREM', K.preloads, ARGV[at]) end
end
