local run_well = require("support.run_well")
local t = require("support")
local testing = require("gcmon.testing")

local function export(kind, setup)
  setup[1], setup.options = "perfview", { kind = kind }
  return run_well(setup)
end

--- Each row by the names of its columns. No cell may hold a comma.
local function read_csv(lines)
  local names, rows = {}, {}
  for name in lines[1]:gmatch("[^,]+") do
    names[#names + 1] = name
  end
  for i = 2, #lines do
    local row, count = {}, 0
    for cell in (lines[i] .. ","):gmatch("([^,]*),") do
      count = count + 1
      row[names[count]] = tonumber(cell) or cell
    end
    assert.are.equal(#names, count)
    rows[i - 1] = row
  end
  return rows
end

local function attributes(xml, element)
  local names, values = {}, {}
  for name, value in xml:match("<" .. element .. " (.-)>"):gmatch('(%w+)="(.-)"') do
    names[#names + 1], values[name] = name, tonumber(value) or value
  end
  return values, table.concat(names, " ")
end

local TRACE = t.trace("net10-workstation-background")

local function expected_gcs()
  local gcs = t.json_lines(t.read((TRACE:gsub("nettrace$", "expected.jsonl"))))
  gcs[#gcs] = gcs[#gcs].index and gcs[#gcs] or nil
  return gcs
end

describe("perfview kind=events", function()
  it("has GCStats's columns, with the figures that are expected of a trace", function()
    local lines = export("events", { trace = TRACE }).lines
    assert.are.equal(
      "Num,PauseStart,Reason,Gen,PauseMSec,Time In GC,AllocMB,Alloc MB/sec,PeakMB,AfterMB,"
        .. "Peak/After Ratio,PromotedMB,Gen0 Size,Gen0 Surv%,Gen0 Frag%,Gen1 Size,Gen1 Surv%,"
        .. "Gen1 Frag%,Gen2 Size,Gen2 Surv%,Gen2 Frag%,LOH Size,LOH Surv%,LOH Frag%,"
        .. "FinalizeSurviveMB,Pinned Object,% Pause Time,Suspend Msec",
      lines[1]
    )
    local rows, gcs = read_csv(lines), expected_gcs()
    assert.are.equal(#gcs, #rows)
    for i, gc in ipairs(gcs) do
      local row = rows[i]
      assert.are.same({ gc.index, gc.reason, "" }, { row.Num, row.Reason, row["Time In GC"] })
      assert.near(gc.start_ms, row.PauseStart, 0.002)
      assert.near(gc.pause_ms, row.PauseMSec, 0.002)
      assert.near(gc.suspend_ms, row["Suspend Msec"], 0.002)
      assert.are.equal(gc.after_bytes / 1e6, row.AfterMB)
      assert.are.equal(gc.gen1.after_bytes / 1e6, row["Gen1 Size"])
      assert.are.equal(gc.loh.after_bytes / 1e6, row["LOH Size"])
    end
  end)

  it("gives what was allocated and the ratio, where GCStats gives other things", function()
    local gc = { at = 500, before_bytes = 9000000, after_bytes = 3000000 }
    gc.gen0 = { before_bytes = 8000000, allocated_bytes = 5000000, survival_percent = 12.5 }
    local row = read_csv(export("events", { records = { gc } }).lines)[1]
    assert.are.same({ 5, 10, 3 }, { row.AllocMB, row["Alloc MB/sec"], row["Peak/After Ratio"] })
    assert.are.same({ 12.5, "" }, { row["Gen0 Surv%"], row["Gen1 Surv%"] })
  end)

  it("names generations as GCStats does", function()
    local records = {
      {},
      { gen = 1, type = "ForegroundGC" },
      { gen = 2, reason = "InducedCompacting" },
      { type = "BackgroundGC", reason = "InducedNotForced" },
    }
    local names = {}
    for i, row in ipairs(read_csv(export("events", { records = records }).lines)) do
      names[i] = row.Gen
    end
    assert.are.same({ "0N", "1F", "2NI", "2Bi" }, names)
  end)

  it("names each row's process where there are several", function()
    local rows =
      read_csv(export("events", { trace = { TRACE, t.trace("net10-server-loh") } }).lines)
    assert.are.equal("Workload", rows[1].Process)
    assert.are_not.equal(rows[1].ProcessID, rows[#rows].ProcessID)

    local lines = export("events", { records = { {}, { process = "=1+1" } } }).lines
    assert.matches(",Process,ProcessID$", lines[#lines - 1])
    assert.matches(",'=1%+1,1002$", lines[#lines])
  end)

  it("writes to a file that is named, and not to the output", function()
    local path = t.temp_file("events.csv", "earlier")
    local run = testing.run { "perfview", options = { file = path }, trace = TRACE }
    assert.are.equal("", run.output)
    assert.are.equal(export("events", { trace = TRACE }).output, t.read(path))
  end)
end)

describe("perfview kind=generations", function()
  it("has GCStats's columns, with the figures that are expected of a trace", function()
    local lines = export("generations", { trace = TRACE }).lines
    assert.are.equal(
      "PauseStart,Num,Gen,GCStop,TickMB,Before0,Before1,Before2,Before3,After0,After1,After2,"
        .. "After3,Surv0,Surv1,Surv2,Surv3,In0,In1,In2,In3,Out0,Out1,Out2,Out3,Frag0,Frag1,Frag2,"
        .. "Frag3,Budget0,Budget1,Budget2,Budget3",
      lines[1]
    )
    local rows = read_csv(lines)
    local columns =
      { Before = "before", After = "after", Surv = "promoted", In = "in", Out = "out" }
    columns.Frag, columns.Budget = "fragmentation", "budget"
    for i, gc in ipairs(expected_gcs()) do
      for number, part in ipairs { gc.gen0, gc.gen1, gc.gen2, gc.loh } do
        for title, field in pairs(columns) do
          assert.are.equal(part[field .. "_bytes"] / 1e6, rows[i][title .. number - 1])
        end
      end
      assert.is_true(rows[i].GCStop > rows[i].PauseStart + gc.duration_ms - 0.002)
      assert.are.equal("", rows[i].TickMB)
    end
  end)

  it("gives sampled allocation where the trace holds it", function()
    local lines = export("generations", { trace = t.trace("net10-server-verbose") }).lines
    assert.is_true(read_csv(lines)[1].TickMB > 1)
  end)
end)

describe("perfview kind=finalized", function()
  it("counts each type, commonest first, and keeps its name as text", function()
    local types = {
      { type = "=1+1", count = 1 },
      { type = "Map<A,B>", count = 5 },
      { type = "<script>", count = 2 },
    }
    local run = export("finalized", { records = { { times = 2, finalized = { types = types } } } })
    assert.are.same({ "Type,Count", '"Map<A,B>",10', "<script>,4", "'=1+1,2" }, run.lines)
  end)

  it("names the detail that a trace lacks", function()
    assert.matches("--detail finalizers", export("finalized", { trace = TRACE }).stderr, 1, true)
  end)
end)

describe("perfview kind=xml", function()
  local STATS = "GCCount MaxPauseDurationMSec MeanPauseDurationMSec MeanSizePeakMB MeanSizeAfterMB "
    .. "TotalAllocatedMB TotalGCDurationMSec MSecPerMBAllocated TotalPauseTimeMSec "
    .. "MaxAllocRateMBSec MeanGCCpuMSec MaxSuspendDurationMSec MaxSizePeakMB"

  it("has GCStats's elements and attributes", function()
    local xml = export("xml", { trace = TRACE }).output
    for element, names in pairs {
      GCProcess = "Process ProcessID ProcessCpuTimeMsec RuntimeVersion StartupFlags CommandLine "
        .. ("PeakVirtualMB PeakWorkingSetMB " .. STATS),
      Generations = "Count TotalGCCount TotalAllocatedMB TotalGCCpuMSec MSecPerMBAllocated",
      Generation = "Gen " .. STATS,
      GCEvents = "Count",
      GCEvent = "GCNumber GCGeneration GCCpuMSec ProcessCpuMSec PercentTimeInGC "
        .. "PauseStartRelativeMSec PauseDurationMSec PercentPauseTime SizePeakMB SizeAfterMB "
        .. "RatioPeakAfter AllocRateMBSec GCDurationMSec SuspendDurationMSec GCStartRelativeMSec "
        .. "DurationSinceLastRestartMSec AllocedSinceLastGC Type Reason",
      HeapStats = "GenerationSize0 TotalPromotedSize0 GenerationSize1 TotalPromotedSize1 "
        .. "GenerationSize2 TotalPromotedSize2 GenerationSize3 TotalPromotedSize3 GenerationSize4 "
        .. "TotalPromotedSize4 FinalizationPromotedSize FinalizationPromotedCount "
        .. "PinnedObjectCount SinkBlockCount GCHandleCount",
      GlobalHeapHistory = "FinalYoungestDesired NumHeaps CondemnedGeneration Gen0ReductionCount "
        .. "Reason GlobalMechanisms",
      PerHeapHistories = "Count MemoryLoad",
      PerHeapHistory = "MarkStack MarkFQ MarkHandles MarkOldGen",
      GenData = "Name SizeBefore SizeAfter ObjSpaceBefore Fragmentation ObjSizeAfter "
        .. "FreeListSpaceBefore FreeObjSpaceBefore FreeListSpaceAfter FreeObjSpaceAfter In Out "
        .. "NewAllocation SurvRate PinnedSurv NonePinnedSurv",
    } do
      assert.are.equal(names, select(2, attributes(xml, element)))
    end
  end)

  it("has the figures that are expected of a trace, for each GC and in all", function()
    local xml, gcs = export("xml", { trace = TRACE }).output, expected_gcs()
    local count, pause_ms, duration_ms = 0, 0, 0
    for event in xml:gmatch("<GCEvent .-</GCEvent>") do
      count = count + 1
      local gc, values = gcs[count], attributes(event, "GCEvent")
      assert.are.same({ gc.index, gc.type, "" }, { values.GCNumber, values.Type, values.GCCpuMSec })
      assert.near(gc.pause_ms, values.PauseDurationMSec, 0.002)
      assert.are.equal(gc.gen2.after_bytes, attributes(event, "HeapStats").GenerationSize2)
      for name, part in pairs { Gen1 = gc.gen1, Gen2 = gc.gen2, GenLargeObj = gc.loh } do
        local data = attributes(event, 'GenData Name="' .. name .. '"')
        assert.are.same(
          { part.before_bytes, part.fragmentation_bytes, part.out_bytes, part.budget_bytes },
          { data.SizeBefore, data.Fragmentation, data.Out, data.NewAllocation }
        )
      end
      pause_ms, duration_ms = pause_ms + gc.pause_ms, duration_ms + gc.duration_ms
    end

    local totals = attributes(xml, "GCProcess")
    assert.are.same({ #gcs, #gcs }, { count, totals.GCCount })
    assert.near(pause_ms, totals.TotalPauseTimeMSec, 0.1)
    assert.near(duration_ms, totals.TotalGCDurationMSec, 0.1)
  end)

  it("leaves no temporary file, and keeps an earlier export if it has no room for one", function()
    local folder, path = t.temp_dir(), t.temp_file("gc.xml", "earlier")
    export("xml", { trace = TRACE, env = { TMPDIR = folder } })
    assert.are.same({}, t.list(folder))

    local command = { "--replay", TRACE, "perfview", "kind=xml", "file=" .. path }
    for problem, setup in pairs {
      ["No such file"] = { env = { TMPDIR = folder .. "/missing" } },
      ["File too large"] = { prefix = { "prlimit", "--fsize=50000" } },
    } do
      command.env, command.prefix = setup.env, setup.prefix
      local run = t.gcmon(command)
      assert.are.equal(1, run.status)
      assert.matches(problem .. ".*TMPDIR", run.stderr)
      assert.are.equal("earlier", t.read(path))
    end
  end)
end)

describe("gcmon.spool", function()
  local function run(code, setup)
    setup = setup or {}
    table.move({ "--replay", TRACE, "-e", code }, 1, 4, 1, setup)
    return t.gcmon(setup)
  end

  it("gives back what was written, once", function()
    local result = run([[
      local spool, pieces = gcmon.spool():write("a", 1):write(("x"):rep(200000)), {}
      for piece in spool.read, spool do pieces[#pieces + 1] = piece end
      print(table.concat(pieces) == "a1" .. ("x"):rep(200000), pcall(spool.read, spool))
    ]])
    assert.matches("^true\tfalse\t.*read to its end", result.stdout)
  end)

  it("refuses more than 1,000 at once", function()
    local code = "local all = {} for i = 1, 1001 do all[i] = gcmon.spool() end"
    assert.matches(
      "at most 1000 spools",
      run(code, { prefix = { "prlimit", "--nofile=2000" } }).stderr
    )
  end)

  it("stops before it has filled its disk", function()
    t.needs("namespaces")
    local folder = t.temp_dir()
    local script = 'mount -t tmpfs -o size=80m tmpfs "$TMPDIR" && exec "$@"'
    local code = [[
      local spool, megabyte, written = gcmon.spool(), ("x"):rep(1 << 20), 0
      while pcall(spool.write, spool, megabyte) do written = written + 1 end
      print(written)
    ]]
    local prefix = { "unshare", "--mount", "sh", "-c", script, "sh" }
    local written = tonumber(run(code, { prefix = prefix, env = { TMPDIR = folder } }).stdout)
    assert.is_true(written >= 70 and written <= 76, written)
  end)
end)
