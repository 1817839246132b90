-- A live monitor that reports each of its hooks as a JSON line, and PID namespaces to run it in.
local process = require("support.process")
local t = require("support")
local uv = require("luv")

local watching = {}

local PROBE = [[
  local function say(event, process, fields)
    fields.event, fields.id, fields.pid = event, process.id, process.pid
    print(gcmon.json(fields))
  end
  gcmon.on("attach", function(p)
    say("attach", p, { name = p.name, version = p.runtime_version, settings = p.settings })
  end)
  gcmon.on("gc", function(gc)
    say("gc", gc.process, {
      index = gc.index, gen = gc.gen, type = gc.type, pause_ms = gc.pause_ms, stack = gc.stack,
      interval_ms = gc.interval_ms, allocated_bytes = gc.allocated_bytes,
      after_bytes = gc.after_bytes, start_ms = gc.start_ms, duration_ms = gc.duration_ms,
    })
  end)
  gcmon.on("lost", function(gap) say("lost", gap.process, { cause = gap.cause }) end)
  gcmon.on("detach", function(p, why)
    say("detach", p, { why = why, totals = p.totals, usage = p.usage, settings = p.settings })
  end)
]]

---@class support.Monitor: support.Process
local Monitor = {}

---@param event string "attach", "gc", "lost" or "detach".
---@param pid? integer Only those of this process.
---@return table[] events So far.
function Monitor:events(event, pid)
  local stdout = self.stdout
  for line, after in stdout:gmatch("([^\n]*)\n()", self.decoded_up_to) do
    table.insert(self.decoded, t.json(line))
    self.decoded_up_to = after
  end
  local found = {}
  for _, item in ipairs(self.decoded) do
    if item.event == event and (not pid or item.pid == pid) then
      table.insert(found, item)
    end
  end
  return found
end

---@param event string
---@param fields? table Values that it must have.
---@return table event The first such one, once it has come.
function Monitor:await(event, fields)
  return t.wait_until(function()
    return ("an event %q of %s"):format(event, self:describe())
  end, function()
    local ended = self.status and self:wait()
    for _, item in ipairs(self:events(event)) do
      local fits = true
      for name, value in pairs(fields or {}) do
        fits = fits and item[name] == value
      end
      if fits then
        return item
      end
    end
    assert(not ended, ended and ("no event %q of %s"):format(event, self:describe()))
  end)
end

---@param pid? integer
---@return integer[] indexes Of the GCs so far, sorted.
function Monitor:indexes(pid)
  local indexes = {}
  for i, gc in ipairs(self:events("gc", pid)) do
    indexes[i] = gc.index
  end
  table.sort(indexes)
  return indexes
end

--- Interrupts it, and demands a clean end.
---@return self
function Monitor:stop()
  if self:running() then
    uv.kill(self.forks and watching.child_of(self.pid) or self.pid, "sigint")
  end
  assert(self:wait().status == 0, self:describe())
  return self
end

---@param command support.Command Arguments of gcmon-lua. A `prefix` is taken to fork.
---@return support.Monitor
function watching.start(command)
  local probe = t.temp_file("probe.lua", PROBE)
  local monitor = t.start_gcmon(process.with_program({ probe }, command))
  for name, method in pairs(Monitor) do
    monitor[name] = method
  end
  monitor.decoded, monitor.decoded_up_to, monitor.forks = {}, 1, command.prefix ~= nil
  return monitor
end

---@param command support.Command
---@return support.Monitor attached
function watching.attach(command)
  local monitor = watching.start(command)
  monitor:await("attach")
  return monitor
end

--- Demands that a monitor sees the next GC of `app`.
---@param app support.Workload
---@param monitor support.Monitor
---@param pid? integer
function watching.sees_next_gc(monitor, app, pid)
  return monitor:await("gc", { index = app:collect(1).gcs, pid = pid })
end

---@return integer[] numbers From `first` to `last`.
function watching.range(first, last)
  local numbers = {}
  for number = first, last do
    table.insert(numbers, number)
  end
  return numbers
end

---@param pid integer A process that has forked, or is about to.
---@return integer child
function watching.child_of(pid)
  return t.wait_until("a child process", function()
    return tonumber(t.read(("/proc/%d/task/%d/children"):format(pid, pid)):match("%d+"))
  end)
end

---@param started support.Process One whose prefix forked into a PID namespace.
---@return integer pid As it is known in there.
function watching.inner_pid(started)
  local status = t.read(("/proc/%d/status"):format(watching.child_of(started.pid)))
  return math.tointeger(status:match("NSpid:[^\n]-(%d+)\n")) --[[@as integer]]
end

--- Stops a process with SIGSTOP, and waits until that has taken effect.
---@param pid integer
function watching.freeze(pid)
  uv.kill(pid, "sigstop")
  t.wait_until("the process to stop", function()
    return t.read(("/proc/%d/stat"):format(pid)):match("%) T ")
  end)
end

--- A new PID namespace, where a monitor of all processes meets only those of its test.
---@return string[] prefix Runs a command in there. It forks.
function watching.namespace()
  t.needs("namespaces")
  local holder = t.start { "unshare", "-pf", "--mount-proc", "sh", "-c", "echo up; exec sleep 600" }
  holder:wait_for("up\n")
  return { "nsenter", "--pid", "--mount", "--target", watching.child_of(holder.pid) }
end

---@param ... string[]
---@return string[] prefix All of them, in order.
function watching.chain(...)
  local words = {}
  for _, prefix in ipairs { ... } do
    table.move(prefix, 1, #prefix, #words + 1, words)
  end
  return words
end

---@param setup string A shell command.
---@return string[] prefix Runs it first, in a mount namespace of its own. It does not fork.
function watching.own_mounts(setup)
  t.needs("namespaces")
  return { "unshare", "--mount", "sh", "-c", setup .. ' && exec "$@"', "sh" }
end

return watching
