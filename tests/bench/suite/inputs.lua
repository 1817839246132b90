-- The traces that the benchmark replays. Each is recorded on first use, and kept in build/bench/.
local cleanup = require("support.cleanup")
local files = require("support.files")
local process = require("support.process")
local service = require("bench.suite.service")
local settings = require("bench.suite.settings")
local t = require("support")
local uv = require("luv")

local inputs = {}

inputs.DETAILS = { "stacks", "allocations", "finalizers", "pinning", "marks", "joins", "waits" }

local COUNT_SCRIPT = [[
gcmon.on("detach", function(process) print(process.totals.count, process.totals.lost_events) end)
]]

---@param record fun(path: string)
---@return { path: string, gcs: integer, bytes: integer }
local function cached(name, record)
  local path = ("%s/bench/%s.nettrace"):format(t.build, name)
  local is_new = not t.exists(path)
  local source = is_new and path .. ".new" or path
  if is_new then
    io.stderr:write("recording ", name, "\n")
    files.make_dir(t.build .. "/bench")
    files.remove(source)
    cleanup.open_scope()
    local ok, problem = pcall(record, source)
    cleanup.close_scope()
    assert(ok, problem)
  end

  local gcs, lost = t.check { t.executable, "--replay", source, "-e", COUNT_SCRIPT }
    :match("(%d+)\t(%d+)")
  assert(tonumber(gcs) > 0, name .. " holds no GC")
  assert(lost == "0", name .. " lost events: record it on a quieter machine")
  assert(uv.fs_rename(source, path))
  return { path = path, gcs = tonumber(gcs), bytes = uv.fs_stat(path).size }
end

local function start_recording(app, path, arguments)
  local words = { "-p", app.pid, "--record", path, "-e", COUNT_SCRIPT }
  return t.start_gcmon(process.with_program(words, arguments or {}))
end

local function stop_recording(recorder)
  assert(recorder:signal("sigint"):wait().status == 0, recorder:describe())
end

local function record_workload(name, options, arguments)
  return cached(("%s-%d"):format(name, options.scale), function(path)
    options.timeout = settings.timeout_seconds
    local app = t.workload(options)
    local recorder = start_recording(app, path, arguments)
    app:wait_for_monitor()
    app:command(("run %s %d"):format(options.scenario, options.scale))
    stop_recording(recorder)
  end)
end

--- Has the runtime write the file, with events that gcmon-lua would never ask for.
local function record_by_runtime(name, providers, options)
  return cached(("%s-%d"):format(name, options.scale), function(path)
    options.timeout = settings.timeout_seconds
    options.env = {
      DOTNET_EnableEventPipe = 1,
      DOTNET_EventPipeConfig = providers,
      DOTNET_EventPipeOutputPath = path,
      DOTNET_EventPipeOutputStreaming = 1,
    }
    t.check(t.workload_command(options))
  end)
end

function inputs.storm(gcs)
  return record_workload("storm", { scenario = "storm", scale = gcs })
end

function inputs.detailed(rounds)
  local options = { scenario = "medley", scale = rounds, server = true }
  return record_workload("detailed", options, { "--detail", table.concat(inputs.DETAILS, ",") })
end

function inputs.many_heaps()
  local library = t.temp_dir() .. "/many_processors.so"
  local source = t.root .. "/tests/bench/suite/many_processors.c"
  t.check { "cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source }
  local env = {
    LD_PRELOAD = library,
    DOTNET_GCSpinCountUnit = 1, -- The threads share a few real cores.
    DOTNET_PROCESSOR_COUNT = 64,
    DOTNET_GCHeapCount = ("%x"):format(64),
    DOTNET_GCNoAffinitize = 1,
    DOTNET_GCDynamicAdaptationMode = 0,
  }
  local scale = settings.size(1000)
  return record_workload("heaps64", { scenario = "storm", scale = scale, server = true, env = env })
end

function inputs.verbose()
  local options = { scenario = "steady", scale = settings.size(200) }
  return record_by_runtime("verbose", "Microsoft-Windows-DotNETRuntime:1:5", options)
end

function inputs.sampled()
  local providers = "Microsoft-Windows-DotNETRuntime:1:4,Microsoft-DotNETCore-SampleProfiler:0:5"
  local options = { scenario = "background", scale = settings.size(40) }
  return record_by_runtime("sampled", providers, options)
end

function inputs.service()
  local seconds = settings.size(40)
  return cached("service-" .. seconds, function(path)
    local app = service.start()
    local recorder = start_recording(app, path)
    service.load(app, seconds)
    stop_recording(recorder)
  end)
end

return inputs
