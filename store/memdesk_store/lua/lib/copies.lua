-- include: base
-- Two indexes of copies: `copies`, by which a few can stand for all of a set, and the status sets.
local function has_copies(row)
  return starting(K.links, set_of(row) .. '\nc', 1)[1] ~= nil
end

-- Copies with the same tags and importance have the same labels. Most have none.
local function labels_of(id)
  local json = call('HGET', K.attributes, id)
  if not json then return nil end
  work = work + #json / 500
  local given = cjson.decode(json)
  if not (given.tags or given.importance) then return nil end
  return string.sub(redis.sha1hex(cjson.encode{given.importance or false, given.tags or false}), 1, 16)
end

-- Microseconds as text that sorts by time, also before 1970.
local function sortable(time)
  local sign, digits = string.match(time, '^(-?)(%d+)$')
  digits = string.rep('0', 18 - #digits) .. digits
  return sign == '' and digits or '-' .. string.gsub(digits, '%d', function(digit) return 9 - digit end)
end

local function copy_member(row)
  return row.set .. '\n' .. (row.labels or '') .. '\n' .. sortable(row.created) .. '\n' .. row.id
end

-- Lists some more of a set's copies under the status that they have now. `load` does not wait for this.
local function refile_some(set)
  local limit, prefix = 500, set .. '\nc'
  local after = call('HGET', K.refiling, set)
  local links = call('ZRANGEBYLEX', K.links, '(' .. prefix .. after, '(' .. prefix .. '\255', 'LIMIT', 0, limit)
  local ids, scored = {}, {}
  for at, link in ipairs(links) do
    local seq, id = string.match(link, '(%d+)\n([^\n]*)$')
    ids[at], scored[2 * at - 1], scored[2 * at] = id, seq, id
  end
  if ids[1] then
    local retired = call('ZSCORE', K.superseded, call('HGET', K.heirs, set) or set)
    call('ZREM', retired and K.merged or K.superseded, unpack(ids))
    call('ZADD', retired and K.superseded or K.merged, unpack(scored))
  end
  work = work + #links + 5
  if #links < limit then return call('HDEL', K.refiling, set) end
  call('HSET', K.refiling, set, string.sub(links[#links], #prefix + 1))
end

-- For a row that has just become superseded, or ceased to be. upkeep.lua does what is left.
local function refile(row)
  if not has_copies(row) then return end
  call('HSET', K.refiling, set_of(row), '')
  if work < ENOUGH_WORK then refile_some(set_of(row)) end
end
