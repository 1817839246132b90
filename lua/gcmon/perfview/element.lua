-- Turns the outline of an XML tag into a function that writes it, on a line of its own.
--
--   element("<Heap Size:d Load:f Name:s Cpu/>")(12, nil, "a<b")
--   --> <Heap Size="12" Load="" Name="a&lt;b" Cpu=""/>
local markup = require("gcmon.markup")

local PATTERNS = { d = "%d", f = "%.3f", s = "%s" }

---@param outline string Its attributes take an integer (d), a number (f), text (s) or nothing.
---@return fun(...: string|number|nil): string
return function(outline)
  local kinds = {}
  for kind in outline:gmatch(":(%l)") do
    kinds[#kinds + 1] = kind
  end

  -- One call of string.format writes a tag. Each set of unknown values has its own pattern.
  ---@param unknown integer Has a bit for each.
  local function pattern_for(unknown)
    local at = 0
    return outline:gsub("%f[ ] (%u%w*):?(%l?)", function(name, kind)
      at = kind == "" and at or at + 1
      local pattern = PATTERNS[kind] and (unknown >> at & 1 == 0 and PATTERNS[kind] or "%.0s")
      return (' %s="%s"'):format(name, pattern or "")
    end) .. "\n"
  end
  local patterns = {}

  return function(...)
    local values, unknown = { ... }, 0
    for i = 1, #kinds do
      if values[i] == nil then
        unknown = unknown | 1 << i
      elseif kinds[i] == "s" then
        values[i] = markup.escape(values[i])
      end
    end
    patterns[unknown] = patterns[unknown] or pattern_for(unknown)
    return patterns[unknown]:format(table.unpack(values, 1, #kinds))
  end
end
