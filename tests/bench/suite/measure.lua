-- Time and memory: of whole commands, and of running processes.
local process = require("support.process")
local settings = require("bench.suite.settings")
local t = require("support")

local measure = {}

---@param values number[]
function measure.median(values)
  table.sort(values)
  return (values[(#values + 1) // 2] + values[#values // 2 + 1]) / 2
end

--- GNU time takes the peak memory in a first run. Unless that was long, hyperfine then takes the
--- median time of several more. Output is thrown away.
---@param words string[] Run in a folder of its own, where it may leave files.
---@return { seconds: number, cpu_seconds: number, peak_bytes: integer }
function measure.command(words)
  local folder = t.temp_dir()
  local function run(command)
    command.cwd, command.stdout, command.timeout = folder, "/dev/null", settings.timeout_seconds
    t.check(command)
  end

  run(process.with_program({ "time", "--output=usage", "--format=%e %U %S %M" }, words))
  local wall, user, system, peak_kib = t.read(folder .. "/usage"):match("(%S+) (%S+) (%S+) (%S+)")
  local result = { median = tonumber(wall), user = user, system = system }

  local budget_seconds = settings.quick and 1 or 12
  local runs = math.min(30, math.floor(budget_seconds / (result.median + 0.01)))
  if runs >= 2 then
    local line = process.shell_line(words)
    run { "hyperfine", "--shell=none", "--runs", runs, "--export-json=times", line }
    result = t.json(t.read(folder .. "/times")).results[1]
  end
  return {
    seconds = result.median,
    cpu_seconds = result.user + result.system,
    peak_bytes = peak_kib * 1024,
  }
end

---@return number seconds CPU time so far of the threads that it has now, to the nanosecond.
function measure.cpu_seconds(pid)
  local threads, nanoseconds = ("/proc/%d/task/"):format(pid), 0
  for _, thread in ipairs(t.list(threads)) do
    local alive, text = pcall(t.read, threads .. thread .. "/schedstat")
    nanoseconds = nanoseconds + (alive and text:match("%d+") or 0)
  end
  return nanoseconds / 1e9
end

function measure.resident_bytes(pid)
  return t.read(("/proc/%d/status"):format(pid)):match("VmRSS:%s*(%d+)") * 1024
end

function measure.descriptors(pid)
  return #t.list(("/proc/%d/fd"):format(pid))
end

return measure
