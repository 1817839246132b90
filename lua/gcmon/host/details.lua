-- The names of details.
local native = require("gcmon.native")
local words = require("gcmon.host.words")

local details = {}

---Raises if there is no such detail.
---@param name string
---@return integer number From 1.
function details.number_of(name)
  for number, known in ipairs(native.details) do
    if known == words.plain(tostring(name)) then
      return number
    end
  end
  return words.refuse("there is no detail", name, native.details)
end

return details
