-- The .NET program of tests/workload, as a process to monitor.
local dotnet = require("support.dotnet")
local files = require("support.files")
local json = require("support.json")
local needs = require("support.needs")
local paths = require("support.paths")
local process = require("support.process")
local uv = require("luv")

local workload = {}

---@class support.WorkloadOptions: support.Command
---@field runtime? string One of `t.runtimes`; the SDK's own unless given.
---@field server? boolean Server GC.
---@field scenario? string What `finish` runs; nothing unless given.
---@field seed? integer
---@field scale? integer
---@field apphost? boolean Run as `Workload`, not `dotnet Workload.dll`. From .NET 5.
---@field arguments? string[] Extra arguments, which it ignores.

---@class support.Totals As the runtime counted them, since the process began.
---@field gcs integer Also the index of the latest GC.
---@field gen1_or_older integer
---@field gen2 integer
---@field pause_ms? number From .NET 6.
---@field allocated_bytes integer
---@field loh_allocated_bytes integer

---@class support.Workload: support.Process
---@field tmpdir string Its TMPDIR, which holds its diagnostics socket.
local Workload = {}

--- Sends a command of Workload.cs, and waits until it has been carried out.
---@param line string Such as "storm 1000", "run loh 1" or "report".
---@return support.Totals
function Workload:command(line)
  return json.decode(self:write(line .. "\n"):wait_for('{"totals":(%b{})}\n'))
end

---@param count? integer
---@param gen? integer
---@return support.Totals
function Workload:collect(count, gen)
  return self:command(("collect %d %d"):format(count or 1, gen or 0))
end

-- The runtime serves one request at a time and then closes the connection, unless it has become a
-- session. So a connection that outlives a later request is a session that has started.
local function has_session(self)
  local path, inodes = self:socket(), {}
  local sockets = ("/proc/%d/net/unix"):format(self.pid)
  for inode, bound in files.read(sockets):gmatch(" 03 +([1-9]%d*) ([^\n]+)") do
    inodes[inode] = bound == path or nil
  end
  if not next(inodes) then
    return false
  end

  local pipe, answered = uv.new_pipe(), false
  pipe:connect(path, function()
    pipe:write("DOTNET_IPC_V1\0" .. string.pack("<I2BBI2", 20, 0x7F, 0, 0)) -- No such command.
    pipe:read_start(function(_, bytes)
      answered = not bytes
    end)
  end)
  process.wait_until("the runtime's answer", function()
    return answered
  end)
  pipe:close()
  for inode in files.read(sockets):gmatch(" 03 +(%d+) ") do
    if inodes[inode] then
      return true
    end
  end
  return false
end

--- Waits until an event session has started: it will see every later GC.
---@return support.Totals
function Workload:wait_for_monitor()
  if tonumber(self.runtime or math.maxinteger) >= 6 then
    return self:command("monitored")
  end
  process.wait_until("an event session", function()
    return has_session(self)
  end, self.timeout)
  return self:command("report")
end

--- Runs the scenario and one last full GC. The process lives on until `exit`.
---@return support.Totals totals
---@return table[] gcs GC.GetGCMemoryInfo of the GCs that it observed. From .NET 5.
function Workload:finish()
  local totals, gcs = self:command("go"), {}
  self:wait_for("done\n")
  for line in self.stdout:gmatch('{"index":[^\n]*') do
    table.insert(gcs, json.decode(line))
  end
  return totals, gcs
end

--- Makes it exit normally, with no further GC.
---@return integer status
function Workload:exit()
  return self:write("exit\n"):close_stdin():wait().status
end

---@return string path Its diagnostics socket.
function Workload:socket()
  for _, name in ipairs(files.list(self.tmpdir)) do
    if name:match("^dotnet%-diagnostic%-") then
      return self.tmpdir .. "/" .. name
    end
  end
  error("no diagnostics socket in " .. self.tmpdir)
end

--- With no standard input, the command runs its scenario at once and exits.
---@param options? support.WorkloadOptions
---@return support.Command command Whoever runs it must pass on its `env`.
function workload.command(options)
  options = options or {}
  needs.all(options.runtime and "dotnet " .. options.runtime or "dotnet")
  local root = dotnet.find(options.runtime)
  local framework = tostring(options.runtime) == "3.1" and "netcoreapp3.1" or "net5.0"
  local folder = dotnet.build("tests/workload") .. "/release_" .. framework
  if options.user then
    folder = files.public_copy(folder)
  elseif options.prefix then -- It may mount over /tmp, and the project may be there.
    folder = files.public_copy(folder, paths.cache)
  end

  local words = { options.scenario or "interactive", options.seed or 1, options.scale or 1 }
  local command = process.with_program(options.arguments or {}, options)
  command = process.with_program(words, command)
  words = options.apphost and { folder .. "/Workload" }
    or { root .. "/dotnet", folder .. "/Workload.dll" }
  command = process.with_program(words, command)

  command.env = {
    TMPDIR = files.temp_dir("1777"),
    DOTNET_ROOT = root,
    COMPlus_gcServer = options.server and 1 or 0, -- Only .NET 6 and later read DOTNET_gcServer.
  }
  for name, value in pairs(options.env or {}) do
    command.env[name] = value
  end
  return command
end

--- With a `prefix` that forks, `pid` is the prefix's.
---@param options? support.WorkloadOptions
---@return support.Workload app Started, idle and ready for commands.
function workload.start(options)
  local command = workload.command(options)
  local app = process.start(command)
  for name, method in pairs(Workload) do
    app[name] = method
  end
  app.runtime = command.runtime
  app.tmpdir = command.env.TMPDIR or "/tmp"
  app:wait_for("ready\n")
  return app
end

return workload
