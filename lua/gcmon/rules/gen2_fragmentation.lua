-- Gen2 is mostly free space that background GCs neither reuse nor give back.
local fragmentation = require("gcmon.doctor.fragmentation")
local format = gcmon.format

---@type gcmon.Rule
return {
  id = "gen2-fragmentation",
  severity = "warning",
  title = "Gen2 is mostly free space",
  options = {
    gcs = { default = 3, type = "integer", help = "Background GCs in a row" },
    percent = { default = 70, help = "The share of gen2 that is free on entry to each" },
    size = { default = "100MB", type = "size", help = "The size of that free space" },
  },

  start = function(limit, history)
    return fragmentation(history, "gen2", { blocking = false }, "background GC", limit)
  end,

  describe = function(facts)
    return ("%s in a row began with gen2 full of holes, lately %s, or %s of it."):format(
      format.count(facts.count, "background GC"),
      format.size(facts.free_bytes),
      format.percent(facts.free_percent, 0)
    ),
      "A background GC never compacts. Try `DOTNET_GCConserveMemory` at 5 to 7, at the price of "
        .. "some blocking GCs. If `pinning` is reported too, deal with that first."
  end,
}
