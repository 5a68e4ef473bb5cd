#!lua
-- include: base
-- Opens a scope for a restore, and returns whether it already holds rows.
-- ARGV: the scope's name; then its counters, name and value, which only a scope without them takes.
call('HSET', S.scopes, SCOPE, ARGV[1])
-- All or none: a mix of two stores' counters would not add up.
if call('HSETNX', K.meta, 'born', clock[1] .. '.' .. clock[2]) == 1 then
  call('HSET', K.meta, 'format', FORMAT)
  for at = 2, #ARGV, 2 do call('HSETNX', K.meta, ARGV[at], ARGV[at + 1]) end
end
return call('HLEN', K.states)
