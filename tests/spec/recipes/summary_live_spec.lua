local t = require("support")

---@return table result The summary of a mixed workload.
---@return number runtime_ms What GC.GetTotalPauseDuration says of the same GCs.
local function summarise_workload()
  local app = t.workload { env = { DOTNET_GCgen0size = "800000" } }
  local monitor = t.start_gcmon { "-p", app.pid, "--format", "json", "summary" }
  local before = app:wait_for_monitor()
  app:command("run background 1")
  local after = app:collect(2, 2) -- A blocking GC waits for any background GC to end.
  app:exit()
  local result = t.json(monitor:wait().stdout)
  assert.are.equal(after.gcs - before.gcs, result.all.count)
  return result, after.pause_ms - before.pause_ms
end

describe("summary of a live process", function()
  it("counts each pause once, as GC.GetTotalPauseDuration does", function()
    -- The runtime stops its clock before it restarts the threads. A busy machine can hold it up
    -- just there, so one run within a tenth is enough.
    local result = t.wait_until("a total within 10% of the runtime's", function()
      local summary, runtime_ms = summarise_workload()
      return math.abs(summary.all.pause_ms / runtime_ms - 1) < 0.1 and summary
    end, 120)

    local kinds, kinds_ms = {}, 0
    for _, row in ipairs(result.kinds) do
      kinds[row.name], kinds_ms = row, kinds_ms + row.pause_ms
    end
    assert.is_table(kinds["gen2 background"])
    assert.near(result.all.pause_ms, kinds_ms, 0.001)
    assert.near(100 * result.all.pause_ms / result.elapsed_ms, result.all.pause_percent, 0.001)
  end)

  it("shows the share of time paused falling while the process idles", function()
    local app = t.workload()
    local monitor = t.start_gcmon { "-p", app.pid, "--format", "json", "summary", "period=100ms" }
    app:wait_for_monitor()
    app:collect(3)
    local function next_percent()
      return t.json(monitor:wait_for('({[^\n]*"last_index":3,[^\n]*)\n')).all.pause_percent
    end
    local first = next_percent()
    t.wait_until("a lower share", function()
      return next_percent() < first
    end)
  end)
end)
