#!lua flags=allow-oom
-- include: desks
-- Erases a desk and its archive.
local desk = ARGV[1]

for _, member in ipairs(call('ZRANGE', K.preloads, 0, -1)) do
  if string.find(member, '\n' .. desk .. '\n', 1, true) then call('ZREM', K.preloads, member) end
end
drop_desk(desk)
call('HDEL', K.desks, desk)
if call('EXISTS', K.desks, K.meta) == 0 then call('HDEL', S.scopes, SCOPE) end
