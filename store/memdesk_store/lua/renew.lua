#!lua flags=allow-oom
-- include: rows
-- Begins the TTL of these rows again. One that has ended stays ended.
-- ARGV: each row's id, and its TTL in milliseconds.
for at = 1, #ARGV, 2 do
  local row = load(ARGV[at])
  if row and row.expires and row.expires > NOW then expire_at(row, NOW + tonumber(ARGV[at + 1])) end
end
