#!lua
-- include: queue
-- Queues some dead letters again, and returns how many.
local ids = call('ZRANGE', K.dead, 0, 499)
for _, id in ipairs(ids) do
  dequeue(id)
  enqueue(id)
end
return #ids
