-- Run with `busted`. It needs gcmon-lua on PATH, and gcmon/testing.lua on Lua's path.
local testing = require("gcmon.testing")

local recipe = debug.getinfo(1, "S").source:match("^@(.-)leak_spec%.lua$") .. "leak.lua"

local function full_gcs(sizes_mb)
  local records = {}
  for i, mb in ipairs(sizes_mb) do
    records[i] = { gen = 2, after_bytes = mb * 1e6 }
  end
  return records
end

describe("leak", function()
  it("alerts once when the heap keeps growing", function()
    local run = testing.run { recipe, records = full_gcs { 100, 130, 160, 190, 220, 250, 280 } }
    assert.are.equal(1, #run.alerts)
    assert.are.equal("the heap grew by 150 MB over 5 full GCs", run.alerts[1].message)
  end)

  it("is silent when the heap falls back", function()
    local run = testing.run { recipe, records = full_gcs { 100, 200, 300, 150, 250, 350, 450 } }
    assert.are.same({}, run.alerts)
    assert.are.equal(0, run.status)
  end)

  it("takes its limits from options", function()
    local options = { rises = 2, growth = "1MB" }
    local run = testing.run { recipe, options = options, records = full_gcs { 1, 2, 3 } }
    assert.are.equal("the heap grew by 2.00 MB over 2 full GCs", run.alerts[1].message)
  end)
end)
