-- Reads times and sizes as people write them: "250ms", "1h 30m", "1.5GB".

local units = {}

local SECOND = 1000
local MILLISECONDS = {
  us = 0.001,
  ms = 1,
  s = SECOND,
  sec = SECOND,
  m = 60 * SECOND,
  min = 60 * SECOND,
  h = 3600 * SECOND,
  d = 86400 * SECOND,
}
local BYTES = { b = 1, kb = 1e3, mb = 1e6, gb = 1e9, tb = 1e12 }
BYTES.kib, BYTES.mib, BYTES.gib, BYTES.tib = 1 << 10, 1 << 20, 1 << 30, 1 << 40

local LARGEST = 2 ^ 53

---@param value any
---@param factors table<string, number>
---@return number?
local function measure(value, factors)
  if type(value) == "string" then
    local sum, parts = 0, 0
    local rest = value:lower():gsub("([%d.]+)%s*(%a+)", function(amount, unit)
      if tonumber(amount) and factors[unit] then
        sum, parts = sum + (tonumber(amount) + 0.0) * factors[unit], parts + 1
        return ""
      end
    end)
    value = parts > 0 and not rest:find("%S") and sum or value:find("^%s*0%s*$") and 0
  end
  if type(value) == "number" and value >= 0 and value <= LARGEST then
    return math.tointeger(value) or value
  end
end

---@param value string|number A text with its unit, or a number of milliseconds.
---@return number? ms
---@return string? problem
function units.time(value)
  local ms = measure(value, MILLISECONDS)
  if not ms then
    local advice = "write a number and its unit, such as 250ms, 20s, 5m or 1h"
    return nil, ('"%s" is no time; %s'):format(tostring(value), advice)
  end
  return ms
end

---@param value string|number A text with its unit, or a number of bytes. A MB is 1,000,000 bytes.
---@return integer? bytes
---@return string? problem
function units.size(value)
  local bytes = measure(value, BYTES)
  if not bytes then
    local advice = "write a number and its unit, such as 500KB, 100MB or 1.5GiB"
    return nil, ('"%s" is no size; %s'):format(tostring(value), advice)
  end
  return math.floor(bytes + 0.5)
end

return units
