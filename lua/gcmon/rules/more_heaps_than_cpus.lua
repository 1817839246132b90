-- Server GC runs more threads than the process has CPUs for.
local evidence = require("gcmon.doctor.evidence")
local format = gcmon.format

---@param usage gcmon.Usage
---@return number?
local function usable_cpus(usage)
  local allowed, quota = usage.allowed_cpus, usage.cpu_quota
  local cpus = allowed and quota and math.min(allowed, quota) or allowed or quota
  return cpus and math.max(cpus, 1)
end

---@type gcmon.Rule
return {
  id = "more-heaps-than-cpus",
  severity = "warning",
  title = "There are more GC heaps than CPUs",
  options = {
    gcs = { default = 10, type = "integer", help = "The GCs to look at" },
    ms = { default = 10, help = "The median of their pauses" },
    ratio = { default = 2, help = "Heaps for each CPU that the process may use" },
  },

  start = function(limit, history)
    local recent = history:keep(limit.gcs)
    history:watch { pause_ms = limit.ms }

    return function()
      local needs = recent:lacks() or history:lacks("heap_count")
      local heaps = not needs and recent:get().heap_count
      if not heaps or heaps < limit.ratio then
        return nil, needs
      end
      local cpus = usable_cpus(history.process.usage)
      if not cpus or heaps < limit.ratio * cpus then
        return nil, not cpus and "the CPUs that it may use, which only a live run knows" or nil
      end
      local gcs = recent:list()
      local median = evidence.median(evidence.values(gcs, "pause_ms"))
      if median >= limit.ms then
        return { gcs = evidence.indexes(gcs), heap_count = heaps, cpus = cpus, pause_ms = median }
      end
    end
  end,

  describe = function(facts)
    return ("%d heaps share %.3g CPU%s, and the median pause is %s."):format(
      facts.heap_count,
      facts.cpus,
      facts.cpus == 1 and "" or "s",
      format.time(facts.pause_ms)
    ),
      ("GC threads wait for a CPU in every pause. Set `DOTNET_GCHeapCount=%X`"):format(
        math.floor(facts.cpus)
      ) .. ", or `DOTNET_gcServer=0`. Make sure that no `DOTNET_PROCESSOR_COUNT` is left set."
  end,
}
