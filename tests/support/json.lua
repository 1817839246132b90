-- Strict JSON: NaN, infinity, raw control characters, bad UTF-8 and trailing text are errors.
local cjson = require("cjson").new()
local files = require("support.files")

cjson.decode_invalid_numbers(false)

local json = { null = cjson.null }

-- cjson makes every number a float, which would print as "3.0".
local function with_integers(value)
  if type(value) == "table" then
    for key, item in pairs(value) do
      value[key] = with_integers(item)
    end
  end
  return type(value) == "number" and math.tointeger(value) or value
end

---@param text string
---@return any
function json.decode(text)
  local ok, value = pcall(cjson.decode, text)
  if not utf8.len(text) then
    ok, value = false, "not UTF-8"
  elseif ok and text:find("[\0-\31]") then
    for quoted in text:gsub("\\.", ""):gmatch('"[^"]*"') do
      if quoted:find("[\0-\31]") then
        ok, value = false, "a control character in a string"
      end
    end
  end
  if not ok then
    error(("invalid JSON (%s): %q"):format(value, text:sub(1, 2000)), 2)
  end
  return with_integers(value)
end

---@param text string One value a line; each line must be ended.
---@return any[]
function json.decode_lines(text)
  assert(text == "" or text:sub(-1) == "\n", "the last JSON line is not ended: " .. text:sub(-200))
  local values = files.lines(text)
  for i, line in ipairs(values) do
    values[i] = json.decode(line)
  end
  return values
end

return json
