-- What the specs of the command line have in common.
local t = require("support")
local uv = require("luv")

local cli = {}

cli.TRACE = t.trace("net10-workstation-induced")

--- Replays a small trace.
---@param command support.Command
function cli.replay(command)
  return t.gcmon(require("support.process").with_program({ "--replay", cli.TRACE }, command))
end

--- Asserts that a run failed with `status`, printed no data, and said one line holding each text.
function cli.assert_refused(run, status, ...)
  local right = run.status == status
    and run.stdout == ""
    and run.stderr:match("^gcmon%-lua: [^\n]*\n$")
  for _, text in ipairs { ... } do
    right = right and run.stderr:find(text, 1, true)
  end
  if not right then
    local expected = "expected status %d and one line with <%s> from %s"
    error(expected:format(status, table.concat({ ... }, "> <"), run:describe()), 2)
  end
end

---@return string stdout Of a run that must have succeeded.
function cli.output(run)
  if run.status ~= 0 then
    error("failed: " .. run:describe(), 2)
  end
  return run.stdout
end

---@return string[] titles Of the table's first header, after the index.
function cli.titles(text)
  local titles = {}
  for title in assert(text:match("GC# +index |([^\n]*)"), text):gmatch(" *([^|]-) |") do
    table.insert(titles, title)
  end
  return titles
end

---@return string pattern It matches the table's row for that GC.
function cli.row(index)
  return ("GC# *%d "):format(index)
end

---@return string? state As in ps: "T" is stopped. nil if it has ended.
---@return number? cpu_seconds
function cli.state(pid)
  local found, stat = pcall(t.read, ("/proc/%d/stat"):format(pid))
  local fields = {}
  for field in (found and stat:match(".*%)(.*)") or "Z"):gmatch("%S+") do
    table.insert(fields, field)
  end
  if fields[1] ~= "Z" then
    return fields[1], (fields[12] + fields[13]) / 100
  end
end

function cli.wait_for_end(pid)
  t.wait_until("the end of process " .. pid, function()
    return not cli.state(pid)
  end)
end

function cli.wait_for_stop(pid)
  t.wait_until(("process %d to stop"):format(pid), function()
    return cli.state(pid) == "T"
  end)
end

---@param folder string Such as "/proc/1/fd".
---@return table<string, string> targets Of each link in it.
function cli.links(folder)
  local links = {}
  for _, name in ipairs(t.list(folder)) do
    links[name] = uv.fs_readlink(folder .. "/" .. name)
  end
  return links
end

---@return integer count The connections that a workload's diagnostics socket has accepted.
function cli.sessions(app)
  local count, path = 0, app:socket()
  for bound in t.read(("/proc/%d/net/unix"):format(app.pid)):gmatch(" 03 +[1-9]%d* ([^\n]+)") do
    count = count + (bound == path and 1 or 0)
  end
  return count
end

function cli.wait_for_no_session(app)
  t.wait_until("the target's sessions to end", function()
    return cli.sessions(app) == 0
  end)
end

---@param terminal support.Terminal
---@return boolean cooked Whether it echoes and edits lines.
function cli.is_cooked(terminal)
  local modes = terminal:modes()
  return modes:find("%sicanon%s") ~= nil and modes:find("%secho%s") ~= nil
end

--- An interactive shell, which has job control. It leaves the terminal's modes to its jobs.
---@return support.Terminal shell
---@return fun(line: string): integer start Types gcmon-lua and `line`; returns its PID.
function cli.shell(env)
  local pid_file = t.temp_dir() .. "/pid"
  local launcher = t.temp_file("launch", ('echo $$ >%s; exec "$@"'):format(pid_file))
  env = env or {}
  env.PS1, env.ENV = "ready> ", false
  local shell = t.terminal { "dash", "-i", env = env }
  shell:wait_for("ready>")
  return shell,
    function(arguments)
      shell:type(("sh %s %s %s\n"):format(launcher, t.executable, arguments))
      local pid = t.wait_until("the monitor's PID", function()
        return t.exists(pid_file) and tonumber(t.read(pid_file))
      end)
      t.defer(function()
        uv.kill(-pid, "sigkill")
      end)
      return pid
    end
end

return cli
