#!lua flags=allow-oom
-- Raises the store's format to this release's, which shuts out the releases that would misread it.
-- KEYS[1] is the control key.
if tonumber(call('HGET', KEYS[1], 'format') or 0) < FORMAT then call('HSET', KEYS[1], 'format', FORMAT) end
