#!lua
-- include: groups
-- Opens an exported proposal again, unless its pair has been settled since.
local row_id, target_id, score, details = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

local row, target, pair = load(row_id), load(target_id), row_id .. '\n' .. target_id
local open = mergeable(row) and mergeable(target) and row_id ~= target_id and not banned(row, target)
if open and call('ZCARD', K.ranking) < MAX_PROPOSALS and call('HSETNX', K.proposals, pair, details) == 1 then
  call('ZADD', K.ranking, score, pair)
end
