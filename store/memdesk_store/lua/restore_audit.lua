#!lua
-- Appends exported audit entries under their own ids. A stream only grows at its end, so an entry
-- older than the last is passed over. ARGV[1] is a JSON list of {id, row, target, fields}.
for _, entry in ipairs(cjson.decode(ARGV[1])) do
  local added = redis.pcall('XADD', K.audit, entry.id, unpack(entry.fields))
  if type(added) == 'string' then
    call('ZADD', K.mentions, 0, entry.row .. '\n' .. entry.id)
    if entry.target ~= '' then call('ZADD', K.mentions, 0, entry.target .. '\n' .. entry.id) end
  end
end
