-- A turn's key holds its holder's mark, with a plus sign after it once another turn has been asked for.
-- The request is kept there so that it ends with the turn if the holder dies, and holds back no wake-up.
local function ask_for_another(key)
  local held = call('GET', key)
  if held and string.sub(held, -1) ~= '+' then call('APPEND', key, '+') end
  return held ~= false
end

local function holds(key, mark)
  local held = call('GET', key)
  return held == mark or held == mark .. '+'
end

-- A scope that was forgotten, or has only desks, is given no key.
local function has_rows()
  return call('HEXISTS', K.meta, 'born') == 1
end
