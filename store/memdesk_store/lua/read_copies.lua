#!lua flags=no-writes
-- include: base
-- The copies that stand for a set: of each kind of labels, the first said and the last. Returns {where to
-- go on, or false at the end; their ids}, or false if the index does not have the whole set yet.
-- ARGV: the set; where the last call stopped, or ''.
local set, after = ARGV[1] .. '\n', ARGV[2]
local KINDS_A_CALL = 200

local function size(key, prefix)
  return call('ZLEXCOUNT', key, '[' .. prefix, '(' .. prefix .. '\255')
end

if size(K.copies, set) ~= size(K.links, set .. 'c') then return false end
local ids = {}
for _ = 1, KINDS_A_CALL do
  local first = call('ZRANGEBYLEX', K.copies, '(' .. set .. after, '(' .. set .. '\255', 'LIMIT', 0, 1)[1]
  if not first then return {false, ids} end
  local kind = string.match(first, '^[^\n]*\n[^\n]*\n')
  local last = call('ZREVRANGEBYLEX', K.copies, '(' .. kind .. '\255', '[' .. kind, 'LIMIT', 0, 1)[1]
  ids[#ids + 1], ids[#ids + 2] = last_part(first), last_part(last)
  after = string.match(kind, '\n(.*)') .. '~'
end
return {after, ids}
