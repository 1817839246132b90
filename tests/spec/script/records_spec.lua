local script = require("support.script")
local t = require("support")

local function on_gc(body)
  return 'gcmon.on("gc", function(gc)\n' .. body .. "\nend)"
end

describe("a record", function()
  it("has nil for what is unknown, and always has its generations", function()
    local code =
      on_gc("print(gc.after_bytes, gc.compacting, gc.poh.after_bytes, gc.stack, type(gc))")
    assert.are.same({ "nil\tnil\tnil\tnil\ttable" }, (script.lines(code)))
  end)

  it("has integers, booleans, names and lists", function()
    local code =
      on_gc([[print(math.type(gc.after_bytes), gc.compacting, gc.reason, gc.condemned.reasons[2],
        #gc.pauses_ms, gc.stack[1], gc.heaps[2].loh.in_bytes, gc.finalized.types[1].type)]])
    local lines = script.lines(code, {
      {
        after_bytes = 5,
        compacting = false,
        reason = "AllocLarge",
        condemned = { reasons = { "high_mem", "low_card" } },
        pauses_ms = { 1, 2 },
        stack = { "Inner", "Outer" },
        heaps = { {}, { loh = { in_bytes = 9 } } },
        finalized = { types = { { type = "Session" } } },
      },
    })
    assert.are.same({ "integer\tfalse\tAllocLarge\tlow_card\t2\tInner\t9\tSession" }, lines)
  end)

  it("gives pairs the same fields as JSON", function()
    local code = [[
      local function copy(value)
        if type(value) ~= "table" then return value end
        local plain = {}
        for key, item in pairs(value) do if key ~= "process" then plain[key] = copy(item) end end
        return plain
      end
      gcmon.on("gc", function(gc)
        if gc.index == 3 then print(gcmon.json(copy(gc))) print(gcmon.json(gc)) end
      end)]]
    local _, run = script.lines(code, { trace = t.trace("net10-server-loh") })
    local copied, direct = table.unpack(run:json())
    assert.is_true(#copied.heaps > 1)
    for _, field in ipairs { "index", "reason", "blocking", "after_bytes", "mechanisms" } do
      assert.is_not_nil(direct[field])
      assert.are.same(direct[field], copied[field])
    end
    assert.are.equal(direct.loh.after_bytes, copied.loh.after_bytes)
  end)

  it("may be kept, whole or in part, and read after its process has gone", function()
    local code = [[
      local kept, parts = {}, {}
      gcmon.on("gc", function(gc) kept[gc.index], parts[gc.index] = gc, gc.loh end)
      gcmon.on("finish", function()
        kept[2] = nil
        for _ = 1, 200 do local _ = ("x"):rep(1000):rep(100) end
        local process = kept[1].process
        print(kept[1].stack[1], parts[2].after_bytes, process.name, process.totals.count)
      end)]]
    local records =
      { { stack = { "F" } }, { loh = { after_bytes = 2 } }, { times = 5000 }, { "detach" } }
    assert.are.same({ "F\t2\tApp\t5002" }, (script.lines(code, records)))
  end)

  it("has one process table for the life of a process, with the latest totals", function()
    local code = [[
      local first, totals
      gcmon.on("attach", function(process) first, totals = process, process.totals end)
      gcmon.on("gc", function(gc) print(gc.process == first, totals.count, totals.gen2.count) end)]]
    assert.are.same({ "true\t1\t0", "true\t2\t1" }, (script.lines(code, { {}, { gen = 2 } })))
  end)

  it("takes keys of the script's own", function()
    assert.are.same({ "5" }, (script.lines(on_gc("gc.mine = 5 print(gc.mine)"))))
  end)

  it("suggests the nearest field for a name that is none", function()
    for wrong, right in pairs {
      ["gc.pause"] = "pause_ms",
      ["gc.gen2.after_byte"] = "after_bytes",
      ["gc.process.nmae"] = "name",
      ["gc.process.totals.cuont"] = "count",
    } do
      local run = script.run(on_gc("return " .. wrong))
      assert.are.equal(1, run.status)
      assert.matches(":2: .*" .. right, run.stderr)
    end
  end)

  it("names the unknown field that a handler stumbled on", function()
    assert.matches("after_bytes was unknown", script.run(on_gc("return gc.after_bytes > 5")).stderr)
  end)

  it("gives several fields at once to a getter, whose paths are checked when it is made", function()
    local code = 'local read = gcmon.getter("reason", "after_bytes", "loh.in_bytes", "blocking") '
    local lines = script.lines(code .. on_gc("print(read(gc))"), { { loh = { in_bytes = 9 } } })
    assert.are.same({ "AllocSmall\tnil\t9\ttrue" }, lines)
    assert.matches("loh.in_bytes", script.refusal('gcmon.getter("loh.in_byte")'))
  end)

  it("is described by gcmon.fields", function()
    local code = [[
      for _, field in ipairs(gcmon.fields()) do
        if field.path == "loh.after_bytes" then print(field.type, field.help) end
      end]]
    assert.matches("^integer\tSize on exit", script.lines(code)[1])
  end)
end)
