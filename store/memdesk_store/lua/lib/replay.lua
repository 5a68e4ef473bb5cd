-- include: rows, times
-- What becomes of a write from a spool. It has its receipt, so only a forget that came after it, or the
-- end of its TTL, may keep it out. `write.said` is when it was made, on this server's clock.
local function forget_time(write, key, field)
  local time = field and call('HGET', key, field)
  return time and tonumber(time) >= tonumber(write.said) and time
end

local function dropped(write, forgotten_at)
  return {'DROPPED', 'The write with id ' .. write.id .. ' was forgotten, or its TTL ended.', forgotten_at}
end

-- Whether the erased write that had this id is the one at hand, or was sent again by its caller.
local function was_erased(write, text, attributes, tombstone)
  local first_entry, mark = string.match(tombstone, '^(%S*) ?(.*)$')
  -- Had it been this write that expired, its own TTL would have ended too.
  if mark ~= '' then return write.lapsed or mark == content_mark(text, attributes) end
  if write.lapsed then return true end
  -- A tombstone of format 1, from an export, or of a write that never arrived has no mark. But a forget
  -- notes the id and the fingerprint together, and an attempt that timed out is spooled within a second.
  local mention = call('ZREVRANGEBYLEX', K.mentions, '(' .. write.id .. '\n\255', '[' .. write.id .. '\n', 'LIMIT', 0, 1)[1]
  local id_erased = first_entry == '' and call('HGET', S.unseen, unseen_field(write.id))
    or mention and time_of_entry(last_part(mention))
  local text_erased = write.fp and call('HGET', K.erased_prints, write.fp)
  return (id_erased and text_erased and math.abs(id_erased - text_erased) < 20)
    or (first_entry ~= '' and tonumber(write.said) <= time_of_entry(first_entry) + 1000)
end

-- An attempt that timed out was stored after all, later than it was made.
local function backdate(row, write)
  row.said = write.said
  save(row)
  if row.expires and write.ttl then expire_at(row, math.min(row.expires, math.ceil(write.said) + write.ttl)) end
end

-- Returns the outcome of a write that is not to be stored under its id. With a time as its third part,
-- the caller must carry out the forget of that time, which the write's row or its equals have escaped.
local function kept_out(write, text, attributes, stored, same_content)
  local by_id = forget_time(write, S.unseen, unseen_field(write.id))
  local forgotten = by_id or forget_time(write, S.wiped, SCOPE)
    or forget_time(write, K.erased_prints, write.fp or write.unmerged_fp and '*' .. write.unmerged_fp)
  if stored then
    -- A time of creation that the caller did not give tells one call from another.
    local landed = (same_content or write.lapsed) and not write.dated and stored.created == write.created
    if landed and forgotten and time_of_entry(stored.audit) >= math.floor(forgotten) then
      return dropped(write, forgotten)
    end
    if landed and not stored.said then backdate(stored, write) end
    return not same_content and (forgotten or write.lapsed) and dropped(write)
  end
  if forgotten then return dropped(write, by_id or nil) end
  local tombstone = call('HGET', K.erased, write.id)
  return tombstone and was_erased(write, text, attributes, tombstone) and dropped(write)
end
