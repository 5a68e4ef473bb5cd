#!lua flags=allow-oom
-- include: desks, vectors
-- Erases a scope, leaving only the time at which it was done. Returns how many rows it held.
-- ARGV: '1' if the caller had spooled writes for it; then every key of the scope.
local had_spool = ARGV[1] == '1'

local rows = call('HLEN', K.states)
for _, desk in ipairs(call('HKEYS', K.desks)) do drop_desk(desk) end
for _, model in ipairs(call('HKEYS', K.embedders)) do drop_model(model) end
if call('UNLINK', unpack(ARGV, 2)) + call('HDEL', S.scopes, SCOPE) > 0 or had_spool then
  call('ZREM', S.due, SCOPE)
  call('ZREM', S.untidy, SCOPE)
  call('ZREM', S.troubled, SCOPE)
  call('HSET', S.wiped, SCOPE, NOW)
end
return rows
