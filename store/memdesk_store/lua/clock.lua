#!lua flags=no-writes
-- include: times
-- The time on the server that has this scope.
return exactly_now()
