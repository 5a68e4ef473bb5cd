-- include: base
-- The keyword index; docs/maintainers/storage.md gives its layout. A term's field holds a header and its newest
-- postings. When those fill a block they move to a field of their own, which can only shrink.
local HEADER, POSTING, BLOCK = 8, 7, 256 * 7

-- Returns the number of the open block, how many rows have the term, and the open block.
local function open_block(term)
  local head = call('HGET', K.postings, term)
  if not head then return 0, 0, '' end
  local number, holders = struct.unpack('<I4I4', head)
  return number, holders, string.sub(head, HEADER + 1)
end

local function save_block(term, number, holders, block)
  if holders == 0 then return call('HDEL', K.postings, term) end
  call('HSET', K.postings, term, struct.pack('<I4I4', number, holders) .. block)
end

local function without(block, seq)
  local mark, at = struct.pack('<I4', seq), 0
  repeat at = string.find(block, mark, at + 1, true) until not at or at % POSTING == 1
  return at and string.sub(block, 1, at - 1) .. string.sub(block, at + POSTING) or block
end

local function tally_posted(rows, length)
  call('HINCRBY', K.meta, 'posted_rows', rows)
  call('HINCRBY', K.meta, 'posted_terms', length)
end

local function unpost(seq)
  local record = call('HGET', K.row_terms, seq)
  if not record then return end
  for term, place in string.gmatch(record, ' ([^ \n]+)\n?(%d*)') do
    local number, holders, block = open_block(term)
    place = tonumber(place) or 0
    if place == number then
      block = without(block, seq)
    else
      local field = term .. '\n' .. place
      local rest = without(call('HGET', K.postings, field) or '', seq)
      if rest == '' then call('HDEL', K.postings, field) else call('HSET', K.postings, field, rest) end
    end
    save_block(term, number, math.max(holders - 1, 0), block)
    work = work + 3
  end
  local length = tonumber(string.match(record, '^%d+'))
  if length > 0 then tally_posted(-1, -length) end
  call('HDEL', K.row_terms, seq)
end
