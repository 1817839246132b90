-- Child processes on real pipes. libuv's loop runs during every wait, so a test may also serve
-- sockets of its own with luv.
local cleanup = require("support.cleanup")
local uv = require("luv")

local process = {}

local DEADLINE_SECONDS = 60

local interrupted = false

---@class support.Command The program and its arguments, then options.
---@field [integer] string|number
---@field env? table<string, string|number|false> Added to the environment; false unsets.
---@field cwd? string
---@field stdin? string Written at the start. The pipe stays open until `close_stdin`.
---@field stdout? string A file that takes standard output, such as "/dev/full".
---@field stderr? string The same for standard error.
---@field prefix? string[] Put before the program, such as { "unshare", "--pid", "--fork" }.
---@field user? integer Run with this user and group ID. Needs root.
---@field timeout? number Seconds allowed for each wait; 60 unless given.

---@class support.Process
---@field pid integer
---@field stdout string What has been read so far.
---@field stderr string
---@field status? integer Once it has exited: the exit status, or 128 plus the signal.
---@field killed_by? integer The signal that ended it.
local Process = {}

local function index(self, key)
  if key == "stdout" or key == "stderr" then
    local stream = self.streams[key]
    stream.chunks = { table.concat(stream.chunks) }
    return stream.chunks[1]
  end
  return Process[key]
end

--- Polls `condition` until it returns a true value, and returns its results.
---@param what string|fun():string Completes "timed out waiting for".
---@param condition fun():...
---@param seconds? number
function process.wait_until(what, condition, seconds)
  local deadline = uv.hrtime() + (seconds or DEADLINE_SECONDS) * 1e9
  local results = table.pack(condition())
  while not results[1] do
    if interrupted then
      interrupted = false -- Cleaning up waits too.
      cleanup.exit(130)
    elseif uv.hrtime() > deadline then
      error("timed out waiting for " .. (type(what) == "function" and what() or what), 2)
    end
    local tick = uv.new_timer()
    uv.update_time()
    tick:start(20, 20, function() end)
    uv.run("once")
    tick:close()
    uv.run("nowait")
    results = table.pack(condition())
  end
  return table.unpack(results, 1, results.n)
end

---@return string summary The command and the end of its output, for a failure message.
function Process:describe()
  return ("`%s` (%s)\n--- stdout\n%s\n--- stderr\n%s"):format(
    self.command_line,
    self.status and "status " .. self.status or "still running",
    self.stdout:sub(-3000),
    self.stderr:sub(-3000)
  )
end

local function wait(self, what, condition, seconds)
  return process.wait_until(function()
    return what .. " of " .. self:describe()
  end, condition, seconds or self.timeout)
end

local function close(handle)
  if handle and not handle:is_closing() then
    handle:close()
  end
end

-- Reads what is in the pipes now. Their end may never come, since grandchildren can hold them.
local function drain(self)
  repeat
    local before = self.bytes_read
    uv.run("nowait")
  until self.bytes_read == before
end

---@param seconds? number
---@return self finished With `status`, and all of its output.
function Process:wait(seconds)
  wait(self, "the exit", function()
    return self.status
  end, seconds)
  drain(self)
  return self
end

local function wait_for_output(self, name, pattern, seconds)
  local stream = self.streams[name]
  local function find()
    local text = self[name]
    local first, last = text:find(pattern, stream.cursor)
    if first then
      stream.cursor = last + 1
      return text:match(pattern, first)
    end
  end
  local what = ("%q in the %s"):format(pattern, name)
  return wait(self, what, function()
    local ended = self.status and stream.ended
    local captures = table.pack(find())
    if ended and not captures[1] then
      error(("no %s of %s"):format(what, self:describe()), 0)
    end
    return table.unpack(captures, 1, captures.n)
  end, seconds)
end

--- Waits for a Lua pattern in standard output, after the previous match.
---@param pattern string
---@param seconds? number
---@return string ... The captures, or the match.
function Process:wait_for(pattern, seconds)
  return wait_for_output(self, "stdout", pattern, seconds)
end

--- As `wait_for`, in standard error.
function Process:wait_for_stderr(pattern, seconds)
  return wait_for_output(self, "stderr", pattern, seconds)
end

---@return boolean
function Process:running()
  uv.run("nowait")
  return self.status == nil
end

---@param name string Such as "sigint".
---@return self
function Process:signal(name)
  if self:running() then
    assert(uv.kill(self.pid, name))
  end
  return self
end

---@param bytes string Queued for standard input.
---@return self
function Process:write(bytes)
  assert(not self.input_ended, "standard input is closed")
  self.writes_pending = self.writes_pending + 1
  assert(self.input:write(bytes, function()
    self.writes_pending = self.writes_pending - 1
    if self.input_ended then
      self:close_stdin()
    end
  end))
  return self
end

--- Closes standard input, once what was queued is written.
---@return self
function Process:close_stdin()
  self.input_ended = true
  if self.writes_pending == 0 then
    close(self.input)
  end
  return self
end

local function read_into(self, stream)
  stream.pipe:read_start(function(_, bytes)
    if bytes then
      table.insert(stream.chunks, bytes)
      self.bytes_read = self.bytes_read + #bytes
    else
      stream.ended = true
      close(stream.pipe)
    end
  end)
end

--- Acts as a stalled reader: the pipe fills, and the process blocks on it.
---@return self
function Process:pause_stdout()
  self.streams.stdout.pipe:read_stop()
  return self
end

---@return self
function Process:resume_stdout()
  read_into(self, self.streams.stdout)
  return self
end

--- Acts as `head`: the next write meets a closed pipe.
---@return self
function Process:close_stdout()
  self.streams.stdout.ended = true
  close(self.streams.stdout.pipe)
  return self
end

--- Kills it, with whatever it started in its process group. The end of a test does this.
function Process:kill()
  if self:running() or not self.streams.stderr.ended then
    uv.kill(-self.pid, "sigkill")
  end
  self:wait()
  close(self.input)
  for _, stream in pairs(self.streams) do
    stream.ended = true
    close(stream.pipe)
  end
  uv.run("nowait")
end

---@param words (string|number)[]
---@param command support.Command
---@return support.Command copy With `words` before the command's own.
function process.with_program(words, command)
  local copy = {}
  for key, value in pairs(command) do
    copy[math.type(key) and key + #words or key] = value
  end
  return table.move(words, 1, #words, 1, copy)
end

---@param command support.Command
---@return string[] words With the prefix and the change of user.
function process.words(command)
  if command.user then
    local ids = { "--reuid=" .. command.user, "--regid=" .. command.user, "--clear-groups" }
    command = process.with_program({ "setpriv", table.unpack(ids) }, command)
  end
  local words = {}
  for i, word in ipairs(process.with_program(command.prefix or {}, command)) do
    words[i] = tostring(word)
  end
  return words
end

---@param command support.Command
---@return string line Its words, quoted for a shell.
function process.shell_line(command)
  local words = process.words(command)
  for i, word in ipairs(words) do
    words[i] = "'" .. word:gsub("'", [['\'']]) .. "'"
  end
  return table.concat(words, " ")
end

local function environment(changes)
  local variables, list = uv.os_environ(), {}
  for name, value in pairs(changes or {}) do
    variables[name] = value or nil
  end
  for name, value in pairs(variables) do
    table.insert(list, name .. "=" .. value)
  end
  return list
end

-- libuv's own pipes to a child are socket pairs, which a shell never gives to a program.
local function open_pipe(our_end, their_end)
  local ends, pipe = assert(uv.pipe()), uv.new_pipe()
  assert(pipe:open(ends[our_end]))
  return pipe, ends[their_end]
end

---@param command support.Command
---@return support.Process
function process.start(command)
  local words = process.words(command)
  local self = setmetatable({
    command_line = table.concat(words, " "),
    timeout = command.timeout,
    streams = {},
    bytes_read = 0,
    writes_pending = 0,
  }, { __index = index })

  local stdio = {}
  self.input, stdio[1] = open_pipe("write", "read")
  for i, name in ipairs { "stdout", "stderr" } do
    local stream = { chunks = {}, cursor = 1 }
    self.streams[name] = stream
    if command[name] then
      stream.ended, stdio[i + 1] = true, assert(uv.fs_open(command[name], "w", tonumber("644", 8)))
    else
      stream.pipe, stdio[i + 1] = open_pipe("read", "write")
      read_into(self, stream)
    end
  end

  local handle, pid_or_problem
  handle, pid_or_problem = uv.spawn(words[1], {
    args = table.move(words, 2, #words, 1, {}),
    env = environment(command.env),
    cwd = command.cwd,
    stdio = stdio,
    detached = true, -- A process group of its own, and no controlling terminal.
  }, function(status, signal)
    self.killed_by = signal ~= 0 and signal or nil
    self.status = signal ~= 0 and 128 + signal or status
    handle:close()
  end)
  for _, descriptor in ipairs(stdio) do
    uv.fs_close(descriptor)
  end
  if not handle then
    self:close_stdin()
    error(("cannot start `%s`: %s"):format(self.command_line, pid_or_problem), 2)
  end

  self.pid = pid_or_problem
  cleanup.defer(function()
    self:kill()
  end)
  if command.stdin and command.stdin ~= "" then
    self:write(command.stdin)
  end
  return self
end

---@param command support.Command
---@return support.Process finished
function process.run(command)
  return process.start(command):close_stdin():wait()
end

---@param command support.Command
---@return string stdout It is an error if the status is not 0.
function process.check(command)
  local run = process.run(command)
  if run.status ~= 0 then
    error("failed: " .. run:describe(), 2)
  end
  return run.stdout
end

local function on_signal(name, action)
  local watcher = uv.new_signal()
  watcher:start(name, action)
  watcher:unref()
end

-- A write to a child that has gone must not end the tests. Children are in groups of their own, so
-- an interrupt does not reach them.
on_signal("sigpipe", function() end)
for _, name in ipairs { "sigint", "sigterm", "sighup" } do
  on_signal(name, function()
    interrupted = true
  end)
end

return process
