-- A file option, the one way out of the sandbox: gcmon-lua -n Api save-gen2.lua file=gen2.jsonl
local options = gcmon.recipe {
  api = 1,
  summary = "Save every gen2 GC as JSON",
  options = { file = { type = "file", default = "gen2.jsonl", help = "Where they go" } },
}

gcmon.on("gc", function(gc)
  if gc.gen == 2 then
    options.file:write(gcmon.json(gc), "\n")
  end
end)
