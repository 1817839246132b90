local t = require("support")

describe("the totals of a process that has gone idle", function()
  it("count the idle time, in timers and at the end", function()
    local app = t.workload {}
    local monitor = t.start_gcmon {
      "-p",
      app.pid,
      "-e",
      [[local function show(when, totals) print(when, totals.elapsed_ms, totals.pause_percent) end
        gcmon.on("gc", function(gc)
          local process = gc.process
          show("gc", process.totals)
          gcmon.after("500ms", function() show("timer", process.totals) end)
        end)
        gcmon.on("detach", function(process) show("detach", process.totals) end)]],
    }
    local function figures(when)
      local elapsed_ms, percent = monitor:wait_for(when .. "\t(%S+)\t(%S+)\n")
      return tonumber(elapsed_ms), tonumber(percent)
    end
    app:wait_for_monitor()
    app:collect(1)
    local gc_ms, gc_percent = figures("gc")
    local timer_ms, timer_percent = figures("timer")
    monitor:signal("sigint")
    assert.is_true(timer_ms > gc_ms + 499)
    assert.near(gc_percent * gc_ms / timer_ms, timer_percent, 1e-6)
    assert.is_true(figures("detach") >= timer_ms)
  end)
end)
