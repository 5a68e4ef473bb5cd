#!lua flags=allow-oom
-- Removes the given fields of a hash of times, unless they have been set again since the cutoff.
-- Returns how many. ARGV: the hash's key; the cutoff; then the fields.
local key, cutoff, removed = ARGV[1], tonumber(ARGV[2]), 0

for at = 3, #ARGV do
  if tonumber(call('HGET', key, ARGV[at]) or 0) < cutoff then removed = removed + call('HDEL', key, ARGV[at]) end
end
return removed
