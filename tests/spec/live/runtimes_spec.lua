local t = require("support")

local function watch(app)
  local monitor = t.start_gcmon { "-p", app.pid, "--format", "json" }
  return monitor, app:wait_for_monitor()
end

local function wait_for_gc(monitor, index)
  monitor:wait_for(('"index":%d,[^\n]*\n'):format(index))
end

--- Checks the monitor's records against the process's own counts at two moments.
local function assert_same_gcs(records, before, after)
  local seen = { gcs = 0, gen1_or_older = 0, gen2 = 0 }
  table.sort(records, function(a, b)
    return a.index < b.index
  end)
  for i, gc in ipairs(records) do
    assert.are.equal(before.gcs + i, gc.index)
    seen.gcs = i
    seen.gen1_or_older = seen.gen1_or_older + (gc.gen >= 1 and 1 or 0)
    seen.gen2 = seen.gen2 + (gc.gen == 2 and 1 or 0)
  end
  for name, count in pairs(seen) do
    assert.are.equal(after[name] - before[name], count, name)
  end
end

for _, runtime in ipairs(t.runtimes) do
  for _, flavour in ipairs { "workstation", "server" } do
    describe(("on .NET %s with %s GC, the monitor"):format(runtime, flavour), function()
      local options = { runtime = runtime, server = flavour == "server" }

      it("reports exactly the GCs that the process counted, and leaves it running", function()
        local app = t.workload(options)
        app:collect(2)
        local monitor, before = watch(app)
        app:command("run loh 1")
        app:collect(3, 1)
        app:command("storm 20")
        local after = app:collect(1, 2) -- A blocking full GC waits for a background one to end.

        wait_for_gc(monitor, after.gcs)
        assert.are.equal(0, monitor:signal("sigint"):wait().status, monitor:describe())
        assert_same_gcs(t.json_lines(monitor.stdout), before, after)
        assert.are.equal(after.gcs + 5, app:collect(5).gcs)
        assert.are.equal(0, app:exit())
      end)

      it("delivers the last GC before an idle spell, and ends when the process does", function()
        local app = t.workload(options)
        local monitor, before = watch(app)
        wait_for_gc(monitor, app:collect(1).gcs)
        local after = app:collect(1, 2)
        wait_for_gc(monitor, after.gcs)

        assert.are.equal(0, app:exit())
        assert.are.equal(0, monitor:wait().status, monitor:describe())
        assert_same_gcs(t.json_lines(monitor.stdout), before, after)
      end)
    end)
  end
end
