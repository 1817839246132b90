-- The costliest kind of GC has become the usual one.
local evidence = require("gcmon.doctor.evidence")
local format = gcmon.format

---@param facts gcmon.Facts
---@param process gcmon.Process
---@return string
local function advise(facts, process)
  local settings = process.settings
  local advice = {}
  if not settings.concurrent then
    local state = settings.concurrent == false and "Background GC is off:"
      or "If background GC is off,"
    advice[1] = state .. " set `DOTNET_gcConcurrent=1`, or find the profiler that turned it off."
  end
  if (facts.condemned or ""):find("frag") and settings.latency_mode ~= "SustainedLowLatency" then
    advice[#advice + 1] = "Fragmentation forces them: if memory is plentiful, set "
      .. "`GCSettings.LatencyMode` to `SustainedLowLatency`."
  end
  advice[#advice + 1] = evidence.command(process, "stacks") .. " shows the code that sets them off."
  return table.concat(advice, " ")
end

---@type gcmon.Rule
return {
  id = "mostly-full-blocking",
  severity = "warning",
  title = "Most GCs are full blocking GCs",
  options = {
    gcs = { default = 20, type = "integer", help = "The GCs to look at" },
    percent = { default = 50, help = "More than this share of them are full blocking" },
    ms = { default = 200, help = "The sum of those GCs' pauses" },
  },

  start = function(limit, history)
    local recent = history:keep(limit.gcs)
    history:watch { full_blocking = true }

    return function()
      if recent:lacks() then
        return nil, recent:lacks()
      end
      local full, pause_ms = {}, 0
      for _, gc in ipairs(recent:list()) do
        if gc.gen == 2 and gc.blocking then
          full[#full + 1], pause_ms = gc, pause_ms + gc.pause_ms
        end
      end
      if 100 * #full <= limit.percent * limit.gcs or pause_ms < limit.ms then
        return
      end

      local causes = {}
      for _, gc in ipairs(full) do
        causes[#causes + 1] = evidence.condemned(gc)
      end
      local facts = { gcs = evidence.indexes(full), count = #full, all_count = limit.gcs }
      facts.reason = evidence.commonest(evidence.values(full, "reason"))
      facts.condemned, facts.pause_ms, facts.weight = evidence.commonest(causes), pause_ms, pause_ms
      return facts
    end
  end,

  describe = function(facts, process)
    return ("%d of %d GCs were full blocking, and paused for %s. Commonest: %s."):format(
      facts.count,
      facts.all_count,
      format.time(facts.pause_ms),
      evidence.cause(facts.reason, facts.condemned)
    ),
      advise(facts, process)
  end,
}
