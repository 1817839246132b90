-- The program keeps asking for GCs, and they are a real part of its pauses.
local evidence = require("gcmon.doctor.evidence")
local format = gcmon.format

---@type gcmon.Rule
return {
  id = "induced-gcs",
  severity = "warning",
  title = "The program forces GCs",
  options = {
    count = { default = 5, help = "Induced GCs in the window" },
    percent = { default = 10, help = "Their share of its pause time" },
  },

  start = function(limit, history)
    local induced, needs = history:tally(), format.count(limit.count, "GC")
    history:watch({ induced = true }, function(_, _, pause_ms)
      induced:add(pause_ms)
      return true
    end)

    return function()
      local count, pause_ms = induced:read()
      if count < limit.count then
        return nil, history.count < limit.count and needs or nil
      end
      local _, all_ms = history:paused()
      if all_ms > 0 and 100 * pause_ms >= limit.percent * all_ms then
        local facts = { gcs = induced:indexes(), count = count, span_ms = history:covered_ms() }
        facts.pause_ms, facts.percent, facts.weight = pause_ms, 100 * pause_ms / all_ms, pause_ms
        return facts
      end
    end
  end,

  describe = function(facts, process)
    return ("%s in %s paused for %s, which is %s of all pause time."):format(
      format.count(facts.count, "induced GC"),
      format.time(facts.span_ms),
      format.time(facts.pause_ms),
      format.percent(facts.percent, 0)
    ),
      evidence.command(process, "stacks")
        .. " shows who asks for them. Remove that `GC.Collect` call. "
        .. "`GC.AddMemoryPressure` and `dotnet-gcdump` force GCs as well."
  end,
}
