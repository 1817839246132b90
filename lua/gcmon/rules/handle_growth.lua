-- The number of GC handles rises at every gen2 GC.
local evidence = require("gcmon.doctor.evidence")
local growth = require("gcmon.doctor.growth")
local format = gcmon.format

---@type gcmon.Rule
return {
  id = "handle-growth",
  severity = "warning",
  title = "GC handles keep piling up",
  options = {
    gcs = { default = 5, type = "integer", help = "Gen2 GCs across which handles rise" },
    time = { default = "5m", type = "time", help = "The least time that those span" },
    percent = { default = 50, help = "The least growth, as a share" },
    amount = { default = 10000, help = "The least growth, in handles" },
  },

  start = function(limit, history)
    return growth(history, "handles", limit.amount, limit)
  end,

  describe = function(facts, process)
    return ("Handles rose at each of %d gen2 GCs, from %s to %s in %s."):format(
      facts.count,
      format.count(facts.from),
      format.count(facts.to),
      format.time(facts.span_ms)
    ),
      "Look for a `GCHandle.Alloc` with no `Free`, or a growing heap of weak references. "
        .. ("Take a dump with %s; "):format(evidence.dump_command(process))
        .. "in `dotnet-dump analyze`, `gchandles -stat` lists the handles by type."
  end,
}
