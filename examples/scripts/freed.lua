-- A table of your own, which --format also turns into JSON or CSV: what each blocking GC freed.
local function freed_mb(gc)
  return gc.before_bytes and gc.after_bytes and (gc.before_bytes - gc.after_bytes) / 1e6
end

gcmon.filter(function(gc)
  return gc.blocking
end)
gcmon.columns { "gen", "pause (ms)", "loh.after_bytes", { "freed MB", freed_mb, format = "%.1f" } }
