#!lua flags=no-writes
-- include: base
-- For each sequence number, the id of the row that answers for it, or false if that row is not wanted.
-- ARGV: '1' if superseded rows are wanted too; then the numbers.
local history = ARGV[1] == '1'

local function numbered(key, seq)
  return call('ZRANGEBYSCORE', key, seq, seq)[1]
end

local ids = {}
for at = 2, #ARGV do
  local id = numbered(K.active, ARGV[at])
  if not id then
    id = numbered(K.merged, ARGV[at]) or history and numbered(K.superseded, ARGV[at])
    id = id and root_of(load(id)).id
  end
  ids[at - 1] = id or false
end
return ids
