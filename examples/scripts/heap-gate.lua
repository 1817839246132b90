-- An exit status for CI: gcmon-lua heap-gate.lua limit=500MB -- dotnet test
local options = gcmon.recipe {
  api = 1,
  summary = "Fail if the heap outgrows a limit",
  options = { limit = { type = "size", required = true, help = "The largest heap after a GC" } },
}
local sizes = gcmon.histogram()

gcmon.on("gc", function(gc)
  sizes:add(gc.after_bytes)
end)

gcmon.on("finish", function()
  local largest = sizes:max() -- Nil if there was no GC, which must not pass for good news.
  print("largest heap: " .. gcmon.format.size(largest))
  gcmon.exit(largest and largest <= options.limit and 0 or 3)
end)
