#!lua flags=no-writes
-- include: window
-- Whether a TTL has ended. It is apart from expire.lua so that a read-only server can still be read.
return expiry_due()
