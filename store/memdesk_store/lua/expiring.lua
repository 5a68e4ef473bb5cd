#!lua flags=no-writes
-- include: base
-- Whether a TTL has ended. It is apart from expire.lua so that a read-only server can still be read.
return call('ZCOUNT', K.expiry, '-inf', NOW)
