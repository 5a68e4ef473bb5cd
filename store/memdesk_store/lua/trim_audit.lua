#!lua flags=allow-oom
-- Removes some audit entries from before a time, and returns whether more may be waiting.
local cutoff, BATCH = ARGV[1], 500

local entries = call('XRANGE', K.audit, '-', '(' .. cutoff .. '-0', 'COUNT', BATCH)
for _, entry in ipairs(entries) do
  local id, fields = entry[1], entry[2]
  for at = 1, #fields, 2 do
    if fields[at] == 'row' or fields[at] == 'target' then call('ZREM', K.mentions, fields[at + 1] .. '\n' .. id) end
  end
  call('XDEL', K.audit, id)
end
return #entries == BATCH
