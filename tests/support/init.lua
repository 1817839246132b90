-- The test harness, in one table. Run specs from the project's root: `tools/test PATH...`.
--
--   local t = require("support")
--
--   it("replays a trace", function()
--     local run = t.gcmon{ "--replay", t.trace("net10-server-loh"), "--format", "json" }
--     assert.are.equal(0, run.status, run.stderr)
--     assert.are.equal(1, t.json_lines(run.stdout)[1].index)
--   end)
--
--   it("sees a live GC", function()
--     local app = t.workload{ runtime = "8" } -- Skips the test if that runtime is missing.
--     local monitor = t.start_gcmon{ "-p", app.pid, "--format", "json" }
--     app:wait_for_monitor()
--     local totals = app:collect(3)
--     monitor:wait_for('"index":' .. totals.gcs .. ",")
--     assert.are.equal(0, monitor:signal("sigint"):wait().status)
--   end)
--
-- Processes, terminals and folders go away with the test, or the `describe` block, that made them.
-- HOME and XDG_CONFIG_HOME are private, and emptied after each test. A sanitizer report from any
-- process fails the test. Every wait has a deadline, and shows the output so far when it passes.
--
-- Tags in a test's name: #unsanitized leaves it out under sanitizers; #thread also runs it under
-- ThreadSanitizer.
local cleanup = require("support.cleanup")
local dotnet = require("support.dotnet")
local files = require("support.files")
local json = require("support.json")
local needs = require("support.needs")
local paths = require("support.paths")
local process = require("support.process")
local terminal = require("support.terminal")
local uv = require("luv")
local workload = require("support.workload")

---@param command support.Command Arguments of gcmon-lua, and options.
---@return support.Process
local function start_gcmon(command)
  local executable = paths.executable
  if command.user then
    executable = files.public_copy(executable)
  end
  return process.start(process.with_program({ executable }, command))
end

---@param command support.Command Arguments of gcmon-lua, and options.
---@return support.Process finished With `status`, `stdout` and `stderr`.
local function gcmon(command)
  return start_gcmon(command):close_stdin():wait()
end

---@param name string Such as "net10-server-loh".
---@return string path
local function trace(name)
  return ("%s/tests/fixtures/traces/%s.nettrace"):format(paths.root, name)
end

---@return integer port A TCP port that was free on 127.0.0.1 a moment ago.
local function free_port()
  local socket = uv.new_tcp()
  assert(socket:bind("127.0.0.1", 0))
  local port = socket:getsockname().port
  socket:close()
  uv.run("nowait")
  return port
end

return {
  -- Absolute paths.
  root = paths.root,
  build = paths.build, -- $GCMON_BUILD, or build/
  executable = paths.executable,
  trace = trace,
  sanitized = os.getenv("GCMON_SANITIZED") == "1",

  -- Processes: process.lua lists the options and methods.
  gcmon = gcmon, -- t.gcmon{ "--replay", "-", stdin = bytes, env = { A = "1" }, cwd = folder }
  start_gcmon = start_gcmon, -- the same, in the background
  run = process.run, -- t.run{ "curl", url }
  start = process.start, -- the same, in the background
  check = process.check, -- t.check{ "cc", file }: must succeed; returns its standard output
  wait_until = process.wait_until, -- t.wait_until("the file", function() return t.exists(f) end)
  terminal = terminal.start, -- t.terminal{ t.executable, "-p", pid, columns = 80, rows = 24 }

  -- .NET: see workload.lua and dotnet.lua.
  workload = workload.start, -- t.workload{ runtime = "3.1", server = true, scenario = "loh" }
  workload_command = workload.command, -- the same as a command, for `gcmon-lua -- COMMAND`
  runtimes = dotnet.versions, -- { "3.1", "5", ... "11" }, installed or not
  reference = dotnet.reference, -- t.run(t.reference("json", file)): TraceEvent's reading

  -- Files and data.
  temp_dir = files.temp_dir,
  temp_file = files.temp_file, -- t.temp_file("script.lua", text): returns the path
  read = files.read,
  write = files.write,
  exists = files.exists,
  list = files.list,
  lines = files.lines,
  json = json.decode,
  json_lines = json.decode_lines,
  json_null = json.null,
  free_port = free_port,

  needs = needs.all, -- t.needs("dotnet", "dotnet 8", "root", "namespaces", "prometheus")
  defer = cleanup.defer, -- t.defer(fn): runs when the test or block ends
}
