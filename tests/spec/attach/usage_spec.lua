local t = require("support")
local watching = require("support.watching")

local function watch_busy(options)
  local app = t.workload(options)
  local monitor = watching.attach { "-p", app.pid }
  app:command("run churn 1")
  monitor:await("gc", { type = "BackgroundGC" })
  app:collect(40, 2) -- CPU time moves in steps of 10 ms.
  app:command("run calm 1")
  return monitor:stop():await("detach"), app
end

describe("a live process", function()
  for _, runtime in ipairs { "5", "8", "10" } do
    it("on .NET " .. runtime .. " tells how much of its CPU time server GC took", function()
      local detach = watch_busy { runtime = runtime, server = true }
      assert.is_true(detach.settings.server)
      assert.is_true(detach.settings.concurrent)
      assert.is_true(detach.usage.gc_cpu_ms > 0 and detach.usage.gc_cpu_ms <= detach.usage.cpu_ms)
    end)
  end

  it("tells its memory and CPUs, and no GC CPU time under workstation GC", function()
    local detach, app = watch_busy { runtime = "8", prefix = { "taskset", "--cpu-list", "0" } }
    local usage = detach.usage
    local peak_kb = t.read(("/proc/%d/status"):format(app.pid)):match("VmHWM:%s*(%d+)")
    assert.is_false(detach.settings.server)
    assert.is_nil(usage.gc_cpu_ms)
    assert.is_true(usage.cpu_ms > 0)
    assert.are.equal(1, usage.allowed_cpus)
    assert.near(peak_kb * 1024, usage.peak_resident_bytes, 8e6)
    assert.is_true(usage.resident_bytes > 0 and usage.peak_virtual_bytes > usage.resident_bytes)
  end)

  it("on .NET 10 tells its settings before any GC", function()
    local env = { DOTNET_GCHeapHardLimit = "0x10000000", DOTNET_gcConcurrent = 0 }
    local app = t.workload { runtime = "10", env = env }
    local settings = watching.attach({ "-p", app.pid }):stop():await("attach").settings
    assert.are.equal(0x10000000, settings.hard_limit_bytes)
    assert.are.same({ false, false }, { settings.server, settings.concurrent })
  end)

  it("on .NET Core 3.1 leaves unknown what its threads do not show", function()
    local app = t.workload { runtime = "3.1", server = true }
    local detach = watching.attach({ "-p", app.pid }):stop():await("detach")
    assert.are.same({}, { detach.settings.server, detach.usage.gc_cpu_ms })
  end)
end)
