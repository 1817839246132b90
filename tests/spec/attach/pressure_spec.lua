local t = require("support")
local uv = require("luv")
local watching = require("support.watching")

local function utf16(text)
  return string.pack("<I4", #text + 1) .. text:gsub(".", "%0\0") .. "\0\0"
end

local function start_sampler(app)
  local provider = string.pack("<I8I4", 0, 5) .. utf16("Microsoft-DotNETCore-SampleProfiler")
  local payload = string.pack("<I4I4BI4", 16, 1, 0, 1) .. provider .. string.pack("<I4", 0)
  local session, received = uv.new_pipe(), 0
  t.defer(function()
    session:close()
  end)
  session:connect(app:socket(), function()
    session:write("DOTNET_IPC_V1\0" .. string.pack("<I2BBI2", 20 + #payload, 2, 3, 0) .. payload)
    session:read_start(function(_, bytes)
      received = received + #(bytes or "")
    end)
  end)
  t.wait_until("samples", function()
    return received > 500
  end)
end

describe("under pressure, the monitor", function()
  it("reports the events that a full buffer lost, and no value that spans the gap", function()
    local app = t.workload()
    local monitor = watching.attach { "-p", app.pid, "--buffer-mb", 1 }
    watching.sees_next_gc(monitor, app)
    watching.freeze(monitor.pid)
    app:command("storm 3000")
    monitor:signal("sigcont")
    t.wait_until("a GC after the storm", function()
      app:collect(1)
      return table.remove(monitor:indexes()) > 3001
    end)

    assert.are.equal("runtime", monitor:stop():await("lost").cause)
    assert.is_true(monitor:await("detach").totals.lost_events > 0)
    assert.matches("lost", monitor.stderr)
    local previous, gaps = 0, 0
    for _, gc in ipairs(monitor:events("gc")) do
      if gc.index > previous + 1 then
        gaps = gaps + 1
        assert.are.same({}, { gc.interval_ms, gc.allocated_bytes })
      end
      previous = gc.index
    end
    assert.is_true(gaps > 0)
  end)

  it("delivers the last GCs when it is stopped in a storm", function()
    local app = t.workload()
    local script = [[gcmon.on("detach", function(process) print(gcmon.json(process.totals)) end)]]
    local monitor = t.start_gcmon { "-p", app.pid, "-e", script }
    monitor:wait_for_stderr("attached")
    app:command("run tempest 1")
    local begun = t.wait_until("a storm", function()
      local gcs = app:command("report").gcs
      return gcs > 1000 and gcs
    end)
    assert.are.equal(0, monitor:signal("sigint"):wait().status)
    assert.is_true(t.json(monitor.stdout).count >= begun - 1)
    app:command("run calm 1")
    assert.are.equal(0, app:exit())
  end)

  it("stops soon when the socket of a busy process has been removed", function()
    local app = t.workload()
    local monitor = watching.attach { "-p", app.pid, timeout = 30 }
    app:command("run pulse 1")
    monitor:await("gc")
    assert(os.remove(app:socket()))
    assert.are.equal("stopped", monitor:stop():await("detach").why)
    app:command("run calm 1")
    assert.are.equal(0, app:exit())
  end)

  it("does not take a process for dead when descriptors run out #unsanitized", function()
    local app = t.workload()
    local monitor = watching.attach { "-p", app.pid }
    t.check { "prlimit", "--nofile=3", "--pid", monitor.pid }
    watching.sees_next_gc(monitor, app)
    assert.are.equal("stopped", monitor:stop():await("detach").why)
  end)

  it("counts the process's own GCs while a CPU sampler suspends it too", function()
    local app = t.workload()
    start_sampler(app)
    local monitor = watching.attach { "-p", app.pid }
    local totals = app:command("run gusts 500")
    assert.are.same(watching.range(1, totals.gcs), monitor:stop():indexes())
    for _, gc in ipairs(monitor:events("gc")) do
      assert.is_true(gc.pause_ms >= gc.duration_ms)
    end
  end)

  it("drops a background GC that began before it attached, and reports the rest", function()
    local app = t.workload { server = true, env = { DOTNET_GCDynamicAdaptationMode = 0 } }
    app:command("run churn 1")
    for _ = 1, 5 do
      local monitor = watching.attach { "-p", app.pid }
      local background = monitor:await("gc", { type = "BackgroundGC" })
      monitor:stop()
      local seen = {}
      for _, gc in ipairs(monitor:events("gc")) do
        assert.is_nil(seen[gc.index])
        assert.is_true(gc.start_ms >= 0 and gc.after_bytes > 0)
        assert.is_true(gc.type ~= "BackgroundGC" or gc.gen == 2)
        seen[gc.index] = true
      end
      for index = monitor:indexes()[1], background.index do
        assert.is_true(seen[index])
      end
    end
  end)

  it("counts allocation during background GCs close to the process's own count", function()
    local app = t.workload()
    app:collect(1)
    local monitor = watching.attach { "-p", app.pid }
    local before = app:collect(1, 2)
    app:command("run loh 1")
    local after = app:collect(1, 2)

    local sum = 0
    for _, gc in ipairs(monitor:stop():events("gc")) do
      assert.is_true((gc.allocated_bytes or 0) >= 0)
      sum = sum + (gc.allocated_bytes or 0)
    end
    monitor:await("gc", { type = "BackgroundGC" })
    assert.is_nil(monitor:events("gc")[1].allocated_bytes)
    local share = sum / (after.allocated_bytes - before.allocated_bytes)
    assert.is_true(
      share <= 1.05 and (share >= 0.95 or not monitor:await("detach").totals.allocated_exact),
      share
    )
  end)
end)
