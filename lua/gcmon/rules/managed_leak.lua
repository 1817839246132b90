-- More survives each gen2 GC than the one before.
local evidence = require("gcmon.doctor.evidence")
local growth = require("gcmon.doctor.growth")
local format = gcmon.format

---@type gcmon.Rule
return {
  id = "managed-leak",
  severity = "warning",
  title = "Live memory keeps growing",
  options = {
    gcs = { default = 5, type = "integer", help = "Gen2 GCs across which live size rises" },
    time = { default = "5m", type = "time", help = "The least time that those span" },
    percent = { default = 20, help = "The least growth, as a share" },
    size = { default = "50MB", type = "size", help = "The least growth" },
    last_step_percent = {
      default = 5,
      help = "Growth has levelled off if the last rise is below this share of the mean rise",
    },
  },

  start = function(limit, history)
    return growth(history, "promoted_bytes", limit.size, limit)
  end,

  describe = function(facts, process)
    return ("Live size rose at each of %d gen2 GCs, from %s to %s in %s: %s an hour."):format(
      facts.count,
      format.size(facts.from),
      format.size(facts.to),
      format.time(facts.span_ms),
      format.size(facts.per_hour)
    ),
      "Unless a cache is still filling, this is a leak. To see which types grow, run "
        .. ("`dotnet-gcdump collect -p %s` "):format(evidence.pid(process))
        .. "now and in a few minutes, and compare. Each run stops the process for a full GC."
  end,
}
