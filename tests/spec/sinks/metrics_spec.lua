local run_well = require("support.run_well")
local t = require("support")
local testing = require("gcmon.testing")

local TWO_PROCESSES = {
  { "attach", name = "Api", pid = 7 },
  { pause_ms = 1 },
  { pause_ms = 300, gen = 2 },
  { "attach", name = 'We"b', pid = 8 },
  { pause_ms = 2 },
}

local function on_gc(code, records)
  local run = testing.run {
    code = ('gcmon.on("gc", function(gc)\n%s\nend)'):format(code),
    records = records or TWO_PROCESSES,
  }
  return run
end

describe("a script's metrics", function()
  it("take one line, and are labelled with the current process", function()
    local run = on_gc('gcmon.counter("seen"):add()')
    assert.are.equal(0, run.status, run.stderr)
    assert.are.equal(2, run:metric("seen_total", { process = "Api", pid = 7 }))
    assert.are.equal(1, run:metric("seen_total", { process = 'We"b', pid = 8 }))
  end)

  it("take labels with each value, in any order and of any plain type", function()
    local run = on_gc([[
      local counter = gcmon.counter("paused_ms_total", "Help.")
      counter:add(gc.pause_ms, { gen = gc.gen, full = gc.gen == 2 })
      counter:with{ full = tostring(gc.gen == 2), gen = gc.gen + 0.0 }:add(1000)]])
    assert.are.equal(1300, run:metric("paused_ms_total", { gen = 2, full = true }))
    assert.are.equal(2003, run:metric("paused_ms_total", { gen = 0, full = false }))
  end)

  it("can belong to no process, or to one that is named", function()
    local run = testing.run {
      code = [[
        local first
        gcmon.on("gc", function(gc)
          first = first or gc.process
          gcmon.gauge("all"):add(1, { process = false })
          gcmon.gauge("first"):add(1, { process = first })
        end)]],
      records = TWO_PROCESSES,
    }
    assert.matches("\nall 3\n", run.metrics_text)
    assert.are.equal(3, run:metric("first", { process = "Api" }))
  end)

  it("never serve an unknown value as a number", function()
    local run = on_gc([[
      gcmon.counter("c"):add(gc.after_bytes)
      gcmon.gauge("g"):set(1)
      gcmon.gauge("g"):set(gc.after_bytes)
      gcmon.distribution("d"):observe(gc.after_bytes)
      gcmon.distribution("d"):observe(0 / 0)]])
    assert.are.equal(0, run.status, run.stderr)
    assert.are.equal(0, run:metric("c_total"))
    assert.is_nil(run:metric("g"))
    assert.are.equal(0, run:metric("d_count"))
  end)

  it("count values into the buckets that were asked for", function()
    local run = on_gc('gcmon.distribution{ name = "d", buckets = { 1, 10 } }:observe(gc.pause_ms)')
    assert.are.equal(1, run:metric("d_bucket", { le = 1 }))
    assert.are.equal(2, run:metric("d_bucket", { le = 10 }))
    assert.are.equal(303, run:metric("d_sum"))
  end)

  it("stop growing at the cap, with one note, while the script goes on", function()
    local code = 'gcmon.counter("c"):add(1, { n = gc.index }) gcmon.counter("all"):add()'
    local run = on_gc(code, { { pause_ms = 1, times = 10005, every = "10ms" } })
    assert.are.equal(0, run.status, run.stderr)
    assert.are.equal(10000, run:metric("c_total"))
    assert.are.equal(10005, run:metric("all_total"))
    assert.are.equal(5, run:metric("gcmon_refused_updates_total"))
    assert.are.equal(1, select(2, run.stderr:gsub("new series of c_total are dropped", "")))
  end)

  for code, message in pairs {
    ['gcmon.counter("a.b")'] = "cannot name a metric",
    ["gcmon.gauge()"] = "needs a name",
    ['gcmon.gauge{ name = "g", hepl = "" }'] = 'did you mean "help"',
    ['gcmon.gauge("x_total") gcmon.counter("x")'] = "clashes",
    ['gcmon.distribution{ name = "d", buckets = { 2, 1 } }'] = "rising",
    ['gcmon.distribution{ name = "d", buckets = { ("x"):rep(65):byte(1, -1) } }'] = "at most 64",
    ['gcmon.distribution("d") gcmon.distribution{ name = "d", buckets = { 1 } }'] = "clashes",
    ['gcmon.counter("c"):inc()'] = "use add",
    ['gcmon.counter("c").add(1)'] = "with a colon",
    ['gcmon.counter("c"):with().add(1)'] = "with a colon",
    ['gcmon.counter("c"):add(-1)'] = "gcmon.gauge",
    ['gcmon.counter("c"):add{ gen = 1 }'] = "takes a number",
    ['gcmon.gauge("g"):set("1")'] = "takes a number",
    ['gcmon.gauge("g"):set(1, "gen0")'] = "labels are a table",
    ['gcmon.gauge("g"):set(1, { "gen0" })'] = "needs a name",
    ['gcmon.gauge("g"):set(1, { ["a b"] = 1 })'] = "cannot name a label",
    ['gcmon.gauge("g"):set(1, { gen = gc.gen0 })'] = "label gen is a table",
    ['gcmon.gauge("g"):set(1, { process = "Api" })'] = "takes a process",
  } do
    it("explain the mistake in " .. code, function()
      local run = on_gc(code)
      assert.are.equal(1, run.status, run.stderr)
      assert.matches(":2: [^\n]*" .. message, run.stderr)
      assert.does_not.matches("metrics%.lua:%d+: [^\n]*" .. message, run.stderr)
    end)
  end

  it("work as the manual shows", function()
    local code = t.read(t.root .. "/docs/metrics.md"):match("```lua\n(.-)```")
    local run = run_well { code = code, trace = t.trace("net10-workstation-induced") }
    assert.is_true(run:metric("promoted_bytes_total", { gen = 2 }) > 0)
  end)

  it("include the monitor's own troubles", function()
    local run =
      on_gc('error("oops")', { { pause_ms = 1 }, { "lost", events = 9 }, { pause_ms = 1 } })
    assert.are.equal(2, run:metric("gcmon_script_errors_total"))
    assert.are.equal(9, run:metric("gcmon_lost_events_total"))
  end)
end)

describe("the recipe metrics", function()
  it("agrees with the records of a trace", function()
    local trace = t.trace("net10-workstation-background")
    local gcs = t.json_lines(t.gcmon { "--replay", trace, "--format", "json" }.stdout)
    local run = testing.run { "metrics", trace = trace }
    assert.are.equal("", run.output)

    local paused_ms, allocated, background, last = 0, 0, 0, gcs[#gcs]
    for _, gc in ipairs(gcs) do
      paused_ms, allocated = paused_ms + gc.pause_ms, allocated + (gc.allocated_bytes or 0)
      background = background + (gc.type == "BackgroundGC" and 1 or 0)
    end
    assert.is_true(background > 0)
    assert.are.equal(#gcs, run:metric("dotnet_gc_collections_total"))
    assert.are.near(paused_ms / 1000, run:metric("dotnet_gc_pause_time_seconds_total"), 1e-6)
    assert.are.equal(allocated, run:metric("dotnet_gc_heap_total_allocated_bytes_total"))
    assert.are.equal(
      background,
      run:metric("dotnet_gc_pause_duration_seconds_count", { type = "BackgroundGC" })
    )

    local name, loh = "dotnet_gc_last_collection_", { dotnet_gc_heap_generation = "loh" }
    assert.are.equal(last.after_bytes, run:metric(name .. "heap_size_bytes"))
    assert.are.equal(
      last.loh.fragmentation_bytes,
      run:metric(name .. "heap_fragmentation_size_bytes", loh)
    )
    assert.are.equal(last.committed_bytes, run:metric(name .. "memory_committed_size_bytes"))
  end)

  it("serves zero counts, and no sizes, for a process that has had no GC", function()
    local run = testing.run { "metrics", records = { { "attach", name = "Idle" } } }
    assert.are.equal(
      0,
      run:metric("dotnet_gc_collections_total", { dotnet_gc_heap_generation = "gen2" })
    )
    assert.are.equal(
      0,
      run:metric("dotnet_gc_pause_duration_seconds_count", { type = "BackgroundGC" })
    )
    assert.is_nil(run:metric("dotnet_gc_last_collection_heap_size_bytes"))
  end)

  it("has each of its metrics in the manual", function()
    local manual = t.read(t.root .. "/docs/metrics.md")
    local text = testing.run { "metrics", records = TWO_PROCESSES }.metrics_text
    assert.matches("# TYPE dotnet", text)
    for name in text:gmatch("# TYPE (%S+)") do
      assert.is_truthy(manual:find("`" .. name .. "`", 1, true), name)
    end
  end)

  it("runs beside another script under --metrics, and only once", function()
    for _, script in ipairs { "alerts", "metrics" } do
      local run =
        testing.run { script, flags = { "--metrics", t.free_port() }, records = TWO_PROCESSES }
      assert.are.equal(3, run:metric("dotnet_gc_pause_duration_seconds_count"), script)
    end
  end)
end)

describe("a series that is made after its process has gone", function()
  it("gives way to a restart of that process, as an expiring one does", function()
    local code = [[
      local gauge, first = gcmon.gauge("late"), nil
      gcmon.on("attach", function(process)
        if first then
          gauge:set(1, { process = first })
          gauge:set(2)
        end
        first = process
      end)]]
    local attach = { "attach", name = "Api", pid = 1 }
    local run = testing.run { code = code, records = { attach, { "detach" }, attach } }
    assert.are.equal('late{pid="1",process="Api"} 2', run.metrics_text:match("\n(late{.-)\n"))
    assert.is_nil(run.metrics_text:find("twin", 1, true))
  end)
end)
