-- A team's own recipe. With this folder on GCMON_PATH: gcmon-lua -n Api leak growth=500MB
local options = gcmon.recipe {
  api = 1,
  summary = "Alert when the heap keeps growing from one full GC to the next",
  options = {
    rises = { type = "integer", default = 5, help = "Full GCs in a row that must leave more" },
    growth = { type = "size", default = "100MB", help = "How much more, in all" },
  },
}
local new_streak = require("lib.streak")

gcmon.each_process(function()
  local streak = new_streak()
  gcmon.on("gc", function(gc)
    if gc.gen < 2 or not gc.after_bytes then
      return
    end
    local rises, growth = streak(gc.after_bytes)
    if rises >= options.rises and growth >= options.growth then
      local message = ("the heap grew by %s over %d full GCs"):format(
        gcmon.format.size(growth),
        rises
      )
      gcmon.alert { message = message, cooldown = "1h" }
    end
  end)
end)
