local cli = require("support.cli")
local t = require("support")

local function rows(text)
  local by_index = {}
  for row, index in text:gmatch("(GC# +(%d+) |[^\n]*)") do
    by_index[tonumber(index)] = row
  end
  return by_index
end

local function without_cell(row, position)
  local seen = 0
  return (
    row:gsub("[^|]*|", function()
      seen = seen + 1
      return seen == position and " ? |" or nil
    end)
  )
end

describe("the default table", function()
  t.needs("dotnet")
  local PAUSE, PEAK = 4, 8

  for _, name in ipairs {
    "net10-workstation-induced",
    "net10-workstation-background",
    "net10-server-loh",
    "net8-workstation-pinning",
    "net3.1-workstation-background",
  } do
    it("has TraceEvent's rows, byte for byte, for " .. name, function()
      local theirs = rows(t.check(t.reference("table", t.trace(name))))
      local ours = rows(cli.output(t.gcmon { "--replay", t.trace(name) }))
      assert.truthy(next(theirs))
      for index, row in pairs(theirs) do
        -- TraceEvent has no name for reason 17. It leaves out a part of a background GC's pause,
        -- and under server GC takes its size from another GC.
        local expected = row:gsub("               17 |", "InducedAggressive |"):gsub("NaN", "  -")
        local actual = assert(ours[index], row)
        if row:find("BackgroundGC") then
          expected, actual = without_cell(expected, PAUSE), without_cell(actual, PAUSE)
          if name:find("server") then
            expected, actual = without_cell(expected, PEAK), without_cell(actual, PEAK)
          end
        end
        assert.are.equal(expected, actual)
      end
    end)
  end
end)
