-- include: base
local function vectors_key(model)
  return K.embedders .. ':' .. model
end

local function drop_model(model)
  call('UNLINK', vectors_key(model))
  call('HDEL', K.embedders, model)
end
