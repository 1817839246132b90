local run_well = require("support.run_well")
local t = require("support")

local function timeline(setup)
  setup[1] = "timeline"
  local run = run_well(setup)
  return t.json(run.output).traceEvents
end

---@return table<string, table[]> slices By "pid title" of their track.
local function tracks_of(events)
  local titles, tracks = {}, {}
  for _, event in ipairs(events) do
    local key = event.pid .. " " .. tostring(event.tid)
    if event.name == "thread_name" then
      titles[key] = event.pid .. " " .. event.args.name
      tracks[titles[key]] = {}
    elseif event.ph == "X" then
      table.insert(tracks[titles[key]], event)
    end
  end
  return tracks
end

local function outline(slices)
  local lines = {}
  for i, slice in ipairs(slices) do
    lines[i] = ("%s %d+%d"):format(slice.name, slice.ts, slice.dur)
  end
  return lines
end

local function named(events, name)
  local found = {}
  for _, event in ipairs(events) do
    found[#found + 1] = event.name == name and event or nil
  end
  return found
end

describe("timeline", function()
  it("nests a GC's suspension and phases in its pause, in microseconds", function()
    local gc = { at = 10, pause_ms = 5, suspend_ms = 0.5, work_start_ms = 11, gen = 1 }
    gc.phases = { mark_ms = 2, plan_ms = 1, sweep_ms = 9 }
    local slices = tracks_of(timeline { records = { gc } })["1001 GC pauses"]
    assert.are.same({
      "gen1 10000+5000",
      "suspend 10000+500",
      "mark 11000+2000",
      "plan 13000+1000",
      "sweep 14000+1000",
    }, outline(slices))
    assert.are.same({ index = 1, reason = "AllocSmall", pause_ms = 5 }, slices[1].args)
  end)

  it("gives background GCs, waits and other suspensions tracks of their own", function()
    local gc = { type = "BackgroundGC", at = 10, duration_ms = 50 }
    gc.pauses_ms, gc.pause_starts_ms = { 1, 2 }, { 10, 40 }
    gc.waits = { { thread = 7, start_ms = 20, duration_ms = 5, reason = "get_loh_seg" } }
    local suspension = { "suspension", at = 70, pause_ms = 3, reason = "Debugger" }
    local events = timeline { records = { gc, suspension, { "lost", at = 80, gcs = 2 } } }
    local tracks = tracks_of(events)
    for title, slices in pairs {
      ["Background GCs"] = { "gen2 background 10000+50000" },
      ["GC pauses"] = { "gen2 background pause 10000+1000", "gen2 background pause 40000+2000" },
      ["Thread 7 waits to allocate"] = { "get_loh_seg 20000+5000" },
      ["Other suspensions"] = { "Debugger 70000+3000" },
    } do
      assert.are.same(slices, outline(tracks["1001 " .. title]))
    end
    local lost = named(events, "Events lost")[1]
    assert.are.same({ "i", 80000, 2 }, { lost.ph, lost.ts, lost.args.gcs })
  end)

  it("names each GC by its own kind, also late in a run", function()
    local events = timeline { records = { { times = 300 }, { gen = 2 } } }
    assert.are.same({ 300, 1 }, { #named(events, "gen0"), #named(events, "gen2 blocking") })
  end)

  it("counts the heap by generation, and leaves out what is unknown", function()
    local gc =
      { at = 10, gen0 = { after_bytes = 1 }, loh = { after_bytes = 4 }, committed_bytes = 9 }
    local events = timeline { records = { gc, {} } }
    local sizes = named(events, "Heap bytes")
    assert.are.same({ 1, "C", 11000 }, { #sizes, sizes[1].ph, sizes[1].ts })
    assert.are.same({ gen0 = 1, loh = 4 }, sizes[1].args)
    assert.are.same({ bytes = 9 }, named(events, "Committed")[1].args)
  end)

  it("keeps a process's name as text, and two traces of one PID apart", function()
    local name = [[<script>"\=1+1]]
    local events = timeline { records = { { "attach", name = name } } }
    assert.are.equal(name .. " (pid 1001)", events[1].args.name)

    local trace = t.trace("net10-server-loh")
    local names = named(timeline { trace = { trace, trace } }, "process_name")
    assert.are_not.equal(names[1].pid, names[2].pid)
  end)

  it("has slices that never overlap in part, which viewers would drop, for every trace", function()
    local traces, folder = {}, t.root .. "/tests/fixtures/traces/"
    for _, name in ipairs(t.list(folder)) do
      traces[#traces + 1] = name:find("%.nettrace$") and folder .. name or nil
    end
    local count = 0
    for title, slices in pairs(tracks_of(timeline { trace = traces })) do
      table.sort(slices, function(a, b)
        return a.ts < b.ts or a.ts == b.ts and a.dur > b.dur
      end)
      local ends = {}
      for _, slice in ipairs(slices) do
        while #ends > 0 and ends[#ends] <= slice.ts do
          ends[#ends] = nil
        end
        if slice.dur < 0 or slice.ts + slice.dur > (ends[#ends] or math.huge) then
          error(("%s: %s"):format(title, outline({ slice })[1]))
        end
        ends[#ends + 1], count = slice.ts + slice.dur, count + 1
      end
    end
    assert.is_true(count > 2000)
  end)

  it("shows a live process's GCs", function()
    local app = t.workload {}
    local monitor = t.start_gcmon { "-p", app.pid, "timeline" }
    app:wait_for_monitor()
    monitor:wait_for('"index":' .. app:collect(3).gcs .. ",")
    assert.are.equal(0, monitor:signal("sigint"):wait().status, monitor.stderr)
    local slices = tracks_of(t.json(monitor.stdout).traceEvents)[app.pid .. " GC pauses"]
    assert.are.equal("Induced", slices[1].args.reason)
  end)
end)
