-- A threshold with an option: gcmon-lua -n Api long-pauses.lua limit=100ms
local options = gcmon.recipe {
  api = 1,
  summary = "Alert on long pauses",
  options = { limit = { type = "time", default = "200ms", help = "The longest pause to accept" } },
}

gcmon.on("gc", function(gc)
  if gc.pause_ms > options.limit then
    local pause = gcmon.format.time(gc.pause_ms)
    gcmon.alert(("GC %d (gen%d, %s) paused for %s"):format(gc.index, gc.gen, gc.reason, pause))
  end
end)
