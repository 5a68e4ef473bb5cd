#!lua flags=no-writes
-- include: base
-- For each id and fingerprint in ARGV, in pairs: 1 if a write with them will add no active row, else 0.
local known = {}
for at = 1, #ARGV, 2 do
  local id, fp = ARGV[at], ARGV[at + 1]
  local seen = call('HEXISTS', K.states, id) == 1 or (fp ~= '' and starting(K.prints, 'L' .. fp, 1)[1])
  known[#known + 1] = seen and 1 or 0
end
return known
