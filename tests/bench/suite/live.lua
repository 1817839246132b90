-- A live monitor's costs, beside TraceEvent with realmon's session.
local measure = require("bench.suite.measure")
local report = require("bench.suite.report")
local service = require("bench.suite.service")
local settings = require("bench.suite.settings")
local t = require("support")
local uv = require("luv")

local live = {}

local function start_ours(app)
  return t.start_gcmon { "-p", app.pid }
end

local function start_theirs(app)
  local command = t.reference("live", app.pid)
  command.env = { TMPDIR = app.tmpdir } -- Where it looks for the socket.
  return t.start(command)
end

--- TraceEvent holds the latest GCs back until later ones come, so this keeps making them.
local function collect_until_row(app, monitor, index_pattern)
  t.wait_until("a row", function()
    assert(monitor:running(), monitor:describe())
    app:collect(1)
    uv.sleep(50)
    return monitor.stdout:find("GC# *" .. index_pattern .. " ")
  end)
end

--- Returns once the monitor has printed a row, so that its start-up is not measured.
local function attach(start, app)
  local monitor = start(app)
  collect_until_row(app, monitor, "%d+")
  return monitor
end

local function cpu_and_memory(start, count)
  local app = t.workload { timeout = settings.timeout_seconds }
  local monitor = attach(start, app)
  local cpu_before, resident = measure.cpu_seconds(monitor.pid), {}
  for _, gcs in ipairs { count // 10, count - count // 10 } do
    collect_until_row(app, monitor, app:command("run gusts " .. gcs).gcs)
    table.insert(resident, measure.resident_bytes(monitor.pid))
  end
  local cpu_seconds = measure.cpu_seconds(monitor.pid) - cpu_before
  monitor:kill()
  return { cpu_seconds = cpu_seconds / count, early_bytes = resident[1], late_bytes = resident[2] }
end

local function median_delay(start, count)
  local app = t.workload()
  local monitor = attach(start, app)
  local delays = {}
  app:write(("run paced %d\n"):format(count + 3))
  for i = 1, count do
    local index, nanoseconds = app:wait_for("gc (%d+) (%d+)\n")
    monitor:wait_for("GC# *" .. index .. " ")
    delays[i] = (uv.hrtime() - nanoseconds) / 1e9
  end
  monitor:kill()
  return measure.median(delays)
end

--- By the runtime's own clock. Rounds take turns in one process, so that drift hits all alike.
local function added_pauses(rounds)
  local app = t.workload { runtime = "10" }
  local function mean_pause()
    local before = app:command("run deep-gusts 200")
    local after = app:command("run deep-gusts 2000")
    return (after.pause_ms - before.pause_ms) / (after.gcs - before.gcs) / 1e3
  end
  local function added_by(start)
    app:command("run gusts 1000") -- The runtime ends an abandoned session at its next write.
    local detached = mean_pause()
    local monitor = attach(start, app)
    local attached = mean_pause()
    monitor:kill()
    return attached - detached
  end

  local ours, theirs = {}, {}
  for i = 1, rounds do
    ours[i], theirs[i] = added_by(start_ours), added_by(start_theirs)
  end
  return measure.median(ours), measure.median(theirs)
end

function live.targets()
  report.comparison_header()
  local count = settings.size(20000)
  local ours, theirs = cpu_and_memory(start_ours, count), cpu_and_memory(start_theirs, count)
  local function compare(name, show, field, target)
    report.compare(name, show, ours[field], theirs[field], target)
  end
  compare("CPU time for each GC", report.time, "cpu_seconds", { ratio = 10 })
  compare(("memory after %d GCs"):format(count // 10), report.bytes, "early_bytes")
  compare(("memory after %d GCs"):format(count), report.bytes, "late_bytes", { at_most = 5e6 })

  count = settings.size(90)
  ours, theirs = median_delay(start_ours, count), median_delay(start_theirs, count)
  report.compare(
    "from a GC's end to its row, median",
    report.time,
    ours,
    theirs,
    { at_most = 0.11 }
  )

  ours, theirs = added_pauses(settings.quick and 3 or 11)
  report.compare("pause added, 100 frames deep", report.time, ours, theirs, { ratio = 4 })
end

function live.snapshot()
  local app = t.workload()
  local poller = t.start { t.build .. "/tests/bench/embed/poll-snapshot", app.pid, 1 }
  poller:wait_for("attached\n")
  app:command("run gusts " .. settings.size(20000))
  app:exit()
  local nanoseconds = t.json(poller:wait_for("{.*}")).snapshot_ns
  local remark = report.target("under 100 ns", nanoseconds < 100)
  report.row("one snapshot while GCs arrive", ("%.1f ns"):format(nanoseconds), "", "", remark)
end

--- Short rounds take turns, so that drift hits all alike.
function live.service()
  local app, seconds = service.start(), settings.quick and 2 or 8
  local function under_load(start)
    local monitor = start(app)
    local costs = { rate = service.load(app, seconds) }
    assert(monitor:running(), monitor:describe())
    costs.cpu_seconds = measure.cpu_seconds(monitor.pid)
    costs.bytes = measure.resident_bytes(monitor.pid)
    costs.saw_gc = monitor.stdout:find("GC# *%d")
    monitor:kill()
    return costs
  end
  local function median(rounds, field)
    local values = {}
    for i, costs in ipairs(rounds) do
      values[i] = costs[field]
    end
    return measure.median(values)
  end

  local alone, ours, theirs, saw_gc = {}, {}, {}, false
  for i = 1, settings.quick and 3 or 5 do
    alone[i] = { rate = service.load(app, seconds) }
    ours[i], theirs[i] = under_load(start_ours), under_load(start_theirs)
    saw_gc = saw_gc or ours[i].saw_gc
  end
  assert(saw_gc, "the monitor saw no GC")

  local function rate(rounds)
    return ("%.0f"):format(median(rounds, "rate"))
  end
  local function compare(name, show, field)
    report.compare(name, show, median(ours, field), median(theirs, field), { ratio = 10 })
  end
  report.comparison_header()
  report.row("requests a second", rate(ours), rate(theirs), "", rate(alone) .. " with no monitor")
  compare(("monitor's CPU time in its first %d s"):format(seconds), report.time, "cpu_seconds")
  compare("monitor's memory", report.bytes, "bytes")
end

return live
