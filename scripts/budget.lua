-- gcmon-lua budget max_pause_ms=50 -- dotnet App.dll
local options = gcmon.recipe {
  api = 1,
  summary = "Gate a CI job: exit with status 3 if a process breaks a GC budget",
  description = "Each process is held to every limit given. What cannot be measured fails.",
  options = {
    max_pause_ms = { type = "number", help = "The longest pause of one GC" },
    pause_percent = { type = "number", help = "The share of time spent paused" },
    gen2_count = { type = "integer", help = "The number of gen2 GCs, blocking or background" },
    allocated_mb = { type = "number", help = "Allocation, in MB of 1,000,000 bytes" },
    warmup = { default = "0s", type = "time", help = "Leave out this much after attaching" },
  },
  detail = function(given)
    return given.allocated_mb and { "allocations" } or {}
  end,
}

local FAILED = 3
local LIMITS = { "max_pause_ms", "pause_percent", "gen2_count", "allocated_mb" }
local MB_PER_SAMPLE = 0.1

local format = gcmon.format
local watched, failures = 0, 0

local any_limit = options.max_pause_ms
  or options.pause_percent
  or options.gen2_count
  or options.allocated_mb
if not any_limit then
  error("give a limit, such as max_pause_ms=50; the limits are " .. table.concat(LIMITS, ", "), 0)
end

local print_csv =
  require("gcmon.csv_rows") { "passed", "pid", "name", "option", "limit", "value", "exact", "text" }

---@param line { passed: boolean, text: string, [string]: any }
local function report(line)
  if gcmon.config.format == "json" then
    print(gcmon.json(line))
  elseif gcmon.config.format == "csv" then
    print_csv(line)
  else
    print((line.passed and "ok    " or "FAIL  ") .. line.text)
  end
  failures = failures + (line.passed and 0 or 1)
end

---@class budget.Measure
---@field value number What was seen.
---@field unseen? number How much more there may have been.
---@field doubt? string Why the truth may be anything above `value`.
---@field where? string

---@param measure budget.Measure
---@param limit number
---@return boolean passed
---@return string reason It follows the value.
local function weigh(measure, limit)
  if measure.value > limit then
    return false, ("%s, over the limit of %.10g"):format(measure.where or "", limit)
  elseif measure.doubt then
    return false, (", and cannot be shown to be within %.10g: %s"):format(limit, measure.doubt)
  elseif measure.value + (measure.unseen or 0) > limit then
    local problem = ", but up to %.1f more may have gone unseen, which is over the limit of %.10g"
    return false, problem:format(measure.unseen, limit)
  end
  return true, (", within the limit of %.10g"):format(limit)
end

---@param process gcmon.Process
---@param name string
---@param measure budget.Measure
local function judge(process, name, measure)
  local passed, reason = weigh(measure, options[name])
  local value = (measure.value > 0 or not measure.doubt) and measure.value or nil
  local number = format.number(value, math.type(measure.value) == "integer" and 0 or 3)
  local shown = value and (measure.doubt and "at least " or "") .. number or "unknown"
  report {
    passed = passed,
    pid = process.pid,
    name = process.name,
    option = name,
    limit = options[name],
    value = value,
    exact = not (measure.doubt or measure.unseen),
    text = ("%s: %s is %s%s"):format(format.process(process), name, shown, reason),
  }
end

---@param process gcmon.Process
---@return boolean
local function has_samples(process)
  for _, detail in ipairs(process.details or {}) do
    if detail == "allocations" then
      return true
    end
  end
  return false
end

--- Each heap's small, large and pinned parts may be short of their next sample. From .NET 10 the
--- samples are also random, so their sum gets three standard deviations.
---@param process gcmon.Process
---@param heaps integer
---@param sampled_mb number
---@return number
local function unsampled_mb(process, heaps, sampled_mb)
  local is_random = (tonumber((process.runtime_version or ""):match("^%d+")) or 10) >= 10
  return 3 * heaps * MB_PER_SAMPLE + (is_random and 3 * math.sqrt(sampled_mb * MB_PER_SAMPLE) or 0)
end

--- Samples go on after the last GC. Without them there is only what each GC found, and the budgets
--- that the last one set: going past those would have brought on another.
---@param process gcmon.Process
---@return fun(): budget.Measure
local function count_allocation(process)
  local RECORD_THEM = "; record with --detail allocations"
  local sampled_bytes, found_bytes, doubt = 0, 0, nil
  local kept = {} ---@type { gc: gcmon.Gc? } In a field, a record costs Lua's collector less.
  gcmon.on("allocation", function(sample)
    if sample.start_ms >= options.warmup then
      sampled_bytes = sampled_bytes + sample.bytes
    end
  end)
  gcmon.on("gc", function(gc)
    kept.gc = gc
    if gc.start_ms >= options.warmup then
      found_bytes = found_bytes + (gc.allocated_bytes or 0)
      if not gc.allocated_bytes then
        doubt = doubt or ("what was allocated before GC %d is unknown"):format(gc.index)
      elseif gc.allocated_exact == false then
        doubt = doubt or "a background GC hid some allocation, so that is a lower bound"
      end
    end
  end)

  return function()
    local last = kept.gc
    if has_samples(process) then
      local heaps = last and last.heap_count or process.settings.server and process.cpu_count or 1
      return {
        value = sampled_bytes / 1e6,
        unseen = unsampled_mb(process, heaps, sampled_bytes / 1e6),
      }
    end
    local young, large = last and last.gen0.budget_bytes, last and last.loh.budget_bytes
    if not (last and young and large) then
      doubt = doubt or "what was allocated after the last GC, if there was one, is unknown"
    end
    local budgets = (young or 0) + (large or 0) + (last and last.poh.budget_bytes or 0)
    return {
      value = found_bytes / 1e6,
      unseen = budgets / 1e6,
      doubt = doubt and doubt .. RECORD_THEM,
    }
  end
end

--- A background GC counts from its start, since the process may exit before its end.
---@return fun(): budget.Measure
local function count_gen2()
  local count, running = 0, nil
  gcmon.on("gc_start", function(start)
    if not start.blocking and start.start_ms >= options.warmup then
      running = start.index
    end
  end)
  gcmon.on("gc", function(gc)
    if gc.gen == 2 and gc.start_ms >= options.warmup then
      count, running = count + 1, gc.index ~= running and running or nil
    end
  end)
  return function()
    return { value = count + (running and 1 or 0) }
  end
end

--- Why nothing can be said of a process, if that is so.
---@param process gcmon.Process
---@param why string
---@param running? integer A blocking GC that started and did not end.
---@param judged_ms number
---@return string?
local function missing_data(process, why, running, judged_ms)
  if why == "truncated" or why == "failed" then
    return "its events were cut short"
  elseif running and why ~= "stopped" then
    return ("it died during GC %d"):format(running)
  elseif options.warmup > 0 and judged_ms <= 0 then
    return "it ended within the warm-up"
  elseif process.totals.count == 0 and not process.live and not has_samples(process) then
    return "the trace holds no GC, and may have been recorded without GC events"
  end
end

gcmon.each_process(function(process)
  watched = watched + 1
  local attached_at_ms = gcmon.now()
  local allocated = options.allocated_mb and count_allocation(process)
  local gen2_gcs = options.gen2_count and count_gen2()
  local paused_ms, longest_ms, longest_index = 0.0, 0.0, 0
  local lost, unknown_pause, running

  gcmon.on("gc_start", function(start)
    running = start.blocking and start.index or running
  end)
  gcmon.on("gc", function(gc)
    running = gc.index ~= running and running or nil
    local pause_ms = gc.pause_ms
    if gc.start_ms < options.warmup then
      return
    elseif not pause_ms then
      unknown_pause = ("the pause of GC %d is unknown"):format(gc.index)
    else
      paused_ms = paused_ms + pause_ms
      if pause_ms > longest_ms then
        longest_ms, longest_index = pause_ms, gc.index
      end
    end
  end)

  gcmon.on("lost", function()
    lost = "events were lost"
  end)

  gcmon.on("detach", function(_, why)
    local judged_ms = gcmon.now() - attached_at_ms - options.warmup
    local missing = lost or missing_data(process, why, running, judged_ms)
    local measures = {
      max_pause_ms = {
        value = longest_ms,
        doubt = unknown_pause,
        where = (" at GC %d"):format(longest_index),
      },
      pause_percent = {
        value = paused_ms > 0 and 100 * paused_ms / math.max(judged_ms, paused_ms) or 0.0,
        doubt = unknown_pause,
      },
      gen2_count = gen2_gcs and gen2_gcs(),
      allocated_mb = allocated and allocated(),
    }
    for _, name in ipairs(LIMITS) do
      if options[name] then
        measures[name].doubt = missing or measures[name].doubt
        judge(process, name, measures[name])
      end
    end
  end)
end)

gcmon.on("finish", function()
  if watched == 0 then
    report { passed = false, text = "nothing was attached, so nothing was measured" }
  end
  if failures > 0 then
    gcmon.exit(FAILED)
  end
end)
