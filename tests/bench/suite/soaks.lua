-- Long runs that must leave the monitor flat and its target healthy.
local cleanup = require("support.cleanup")
local inputs = require("bench.suite.inputs")
local measure = require("bench.suite.measure")
local process = require("support.process")
local report = require("bench.suite.report")
local settings = require("bench.suite.settings")
local t = require("support")
local uv = require("luv")

local soaks = {}

local PROGRESS_SCRIPT = [[
gcmon.on("gc", function(gc)
  if gc.gen == 2 then print("seen", gc.index, gc.process.totals.count) end
end)
]]

function soaks.many_gcs()
  local app = t.workload { timeout = settings.timeout_seconds }
  local port, details = t.free_port(), table.concat(inputs.DETAILS, ",")
  local options = { "-p", app.pid, "--metrics", port, "--on-alert", "true", "--detail", details }
  local scripts = { "-e", PROGRESS_SCRIPT, "alerts", "metrics", stderr = "/dev/null" }
  local monitor = t.start_gcmon(process.with_program(options, scripts))
  local before = app:wait_for_monitor()

  report.row("GCs", "missed", "memory", "descriptors", "")
  local samples = {}
  for step = 1, 10 do
    app:command("run loh 1")
    app:command("run finalizers 1")
    app:command("storm " .. settings.size(100000))
    local last = app:collect(1, 2).gcs
    local seen = monitor:wait_for(("seen\t%d\t(%%d+)\n"):format(last))
    local sample = {
      missed = last - before.gcs - seen,
      bytes = measure.resident_bytes(monitor.pid),
      descriptors = measure.descriptors(monitor.pid),
    }
    samples[step] = sample
    report.row(last - before.gcs, sample.missed, report.bytes(sample.bytes), sample.descriptors, "")
    t.check { "curl", "--fail", "--silent", "--noproxy", "*", "127.0.0.1:" .. port .. "/metrics" }
  end

  assert(monitor:signal("sigint"):wait().status == 0, monitor:describe())
  assert(app:exit() == 0, app:describe())
  local early, late = samples[3], samples[10]
  assert(late.bytes <= early.bytes * 1.1, "memory grew")
  assert(late.descriptors <= early.descriptors + 2, "descriptors grew") -- An alert may be running.
  assert(late.missed == 0, "GCs were missed")
end

local function attach_and_cut_short(app, signal)
  cleanup.open_scope()
  local monitor = t.start_gcmon { "-p", app.pid }
  app:write("storm 5\n")
  -- Even on a log scale from 0.1 to 200 ms, since the delicate moments come first.
  local deadline = uv.hrtime() + 1e5 * 2000 ^ math.random()
  uv.sleep(math.max(0, math.floor((deadline - uv.hrtime()) / 1e6)))
  repeat
  until uv.hrtime() >= deadline
  monitor:signal(signal):wait()
  cleanup.close_scope()
  assert(
    monitor.status == 0 or monitor.killed_by == uv.constants[signal:upper()],
    monitor:describe()
  )
  app:wait_for('{"totals":%b{}}\n')
end

function soaks.many_attaches()
  local signals, count = { "sigint", "sigterm", "sigkill" }, settings.size(500)
  report.row("target's descriptors and memory", "before", "after", "attaches", "")
  for _, runtime in ipairs(t.runtimes) do
    report.attempt(".NET " .. runtime, function()
      math.randomseed(1)
      local app = t.workload { runtime = runtime }
      local function state()
        app:command("run gusts 2000") -- The runtime ends an abandoned session at its next write.
        local bytes = measure.resident_bytes(app.pid)
        return ("%d, %s"):format(measure.descriptors(app.pid), report.bytes(bytes))
      end

      local before = state()
      for _ = 1, count do
        attach_and_cut_short(app, signals[math.random(#signals)])
      end
      local after = state()

      local monitor = t.start_gcmon { "-p", app.pid, "--format", "json" }
      t.wait_until("a GC in a new session", function()
        app:collect(1)
        return monitor.stdout:find('"index"')
      end)
      assert(app:exit() == 0, app:describe())
      report.row(".NET " .. runtime, before, after, count, "healthy")
    end)
  end
end

return soaks
