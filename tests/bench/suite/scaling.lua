-- Each feature at the usual size and at ten times that. Time should grow in proportion, and memory
-- not at all.
local inputs = require("bench.suite.inputs")
local measure = require("bench.suite.measure")
local replay = require("bench.suite.replay")
local report = require("bench.suite.report")
local settings = require("bench.suite.settings")
local t = require("support")

local scaling = {}

-- Options that a recipe needs, or that choose quite different work.
local RECIPE_VARIANTS = {
  budget = { "max_pause_ms=1000000" },
  perfview = { "kind=events", "kind=generations", "kind=xml" },
}
local RECIPES_OF_DETAILS = { stacks = true, allocations = true }

local function storms()
  local usual = replay.storm()
  return { usual, inputs.storm(usual.gcs * 10) }
end

local function detailed()
  local rounds = settings.size(10)
  return { inputs.detailed(rounds), inputs.detailed(rounds * 10) }
end

--- Also times TraceEvent, for the rows below.
local function header(pair)
  pair.peer = replay.peer("table", pair[1])
  local function size(input)
    return ("%d GCs %.0f MB"):format(input.gcs, input.bytes / 1e6)
  end
  report.row("", size(pair[1]), size(pair[2]), "growth", "beside TraceEvent's table")
end

local function cost(result)
  return ("%s %8s"):format(report.time(result.seconds), report.bytes(result.peak_bytes))
end

---@param command fun(input): string[]
local function row(name, pair, command)
  report.attempt(name, function()
    local usual, large = measure.command(command(pair[1])), measure.command(command(pair[2]))
    local time_growth = large.cpu_seconds / usual.cpu_seconds -- Steadier than wall time.
    local memory_growth = large.peak_bytes / usual.peak_bytes
    local remark = ("%s faster, %s by CPU time"):format(
      report.ratio(pair.peer.seconds / usual.seconds),
      report.ratio(pair.peer.cpu_seconds / usual.cpu_seconds)
    )
    if time_growth > 1.5 * pair[2].bytes / pair[1].bytes then
      remark = remark .. "; TIME OUTGROWS THE INPUT"
    end
    if memory_growth > 1.2 then
      remark = remark .. "; MEMORY GROWS"
    end
    local growth = report.ratio(time_growth) .. " " .. report.ratio(memory_growth)
    report.row(name, cost(usual), cost(large), growth, remark)
  end)
end

local function replay_row(pair, ...)
  local arguments = { ... }
  row(table.concat(arguments, " "), pair, function(input)
    return replay.command(input, table.unpack(arguments))
  end)
end

function scaling.formats()
  local pair = storms()
  header(pair)
  for _, format in ipairs { "table", "json", "csv" } do
    replay_row(pair, "--format", format)
  end
  replay_row(pair, "--where", "gc.pause_ms > 1")
  row("C reader", pair, function(input)
    return { replay.READER, input.path }
  end)
  row("C host", pair, function(input)
    return { t.build .. "/examples/embed/host", input.path }
  end)
end

function scaling.recipes()
  local listing = t.check { t.executable, "--list-scripts" }
  local names = {}
  for name in ("\n" .. listing):gmatch("\n *(%l[%w_-]*)") do
    table.insert(names, name)
  end
  assert(#names > 0, "no recipe in:\n" .. listing)

  for _, needs_details in ipairs { false, true } do
    local pair = needs_details and detailed() or storms()
    header(pair)
    for _, name in ipairs(names) do
      if (RECIPES_OF_DETAILS[name] or false) == needs_details then
        for _, option in ipairs(RECIPE_VARIANTS[name] or { false }) do
          replay_row(pair, name, option or nil)
        end
      end
    end
  end
end

function scaling.details()
  local pair = detailed()
  header(pair)
  replay_row(pair, "--format", "json")
  for _, detail in ipairs { "heaps", table.unpack(inputs.DETAILS) } do
    replay_row(pair, "--format", "json", "--detail", detail)
  end
end

return scaling
