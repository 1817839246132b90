-- A command in a real terminal: tmux, on a private socket.
local cleanup = require("support.cleanup")
local files = require("support.files")
local needs = require("support.needs")
local process = require("support.process")
local uv = require("luv")

local terminal = {}

---@class support.Terminal
---@field pid integer The command's.
local Terminal = {}
Terminal.__index = Terminal

-- The shell outlives the command, so that the screen and the terminal's modes can still be read.
local WRAPPER = [[
trap : INT QUIT
sh -c 'echo $$ >"$0/pid"; exec "$@"' "$0" "$@"
echo $? >"$0/status"
printf '\033]2;finished\007'
exec sleep 600
]]

---@param ... string|number A tmux command.
---@return string output
function Terminal:tmux(...)
  return process.check { "tmux", "-u", "-S", self.folder .. "/socket", ... }
end

---@param name string A tmux variable, such as "alternate_on" or "cursor_flag".
---@return string
function Terminal:variable(name)
  return (self:tmux("display-message", "-p", "#{" .. name .. "}"):gsub("\n$", ""))
end

---@param ... string Keys by tmux's names: "q", "Enter", "C-c", "Up".
function Terminal:keys(...)
  self:tmux("send-keys", ...)
end

---@param text string Typed as it stands.
function Terminal:type(text)
  self:tmux("send-keys", "-l", "--", text)
end

function Terminal:resize(columns, rows)
  self:tmux("resize-window", "-x", columns, "-y", rows)
end

---@param options? { colour: boolean?, history: boolean? } Keep escapes; add what scrolled off.
---@return string
function Terminal:screen(options)
  options = options or {}
  local first_line = options.history and "-" or "0"
  return self:tmux("capture-pane", options.colour and "-pe" or "-p", "-S", first_line)
end

---@return string modes What `stty -a` says of the terminal.
function Terminal:modes()
  return process.check { "stty", "-a", "-F", self:variable("pane_tty") }
end

local function wait(self, what, condition)
  return process.wait_until(function()
    return what .. " on this screen:\n" .. self:screen()
  end, function()
    uv.sleep(20) -- Each look starts a process, whose exit would wake the loop at once.
    return condition()
  end, self.timeout)
end

---@param pattern string A Lua pattern.
---@param options? table As for `screen`.
---@return string screen The first one seen that matches.
function Terminal:wait_for(pattern, options)
  return wait(self, ("%q"):format(pattern), function()
    local screen = self:screen(options)
    return screen:find(pattern) and screen
  end)
end

---@return integer status The command's. All of its output is on the screen by now.
function Terminal:wait()
  wait(self, "the exit", function()
    return self:variable("pane_title") == "finished"
  end)
  return tonumber(files.read(self.folder .. "/status"))
end

---@param name string Such as "sigterm".
function Terminal:signal(name)
  assert(uv.kill(self.pid, name))
end

---@param command support.Command Also `columns` (160 unless given) and `rows` (40).
---@return support.Terminal
function terminal.start(command)
  needs.all("tmux")
  local folder = files.temp_dir("1777")
  local self = setmetatable({ folder = folder, timeout = command.timeout }, Terminal)

  -- A script, since tmux would take an argument that ends in ";" as the end of its command.
  local words = process.with_program({ "sh", "-c", WRAPPER, folder }, process.words(command))
  local script = files.write(folder .. "/start", "exec " .. process.shell_line(words))
  local settings = files.write(folder .. "/tmux.conf", "set -g status off\nset -s escape-time 0\n")
  local env = { LANG = "C.UTF-8", TMUX = false }
  for name, value in pairs(command.env or {}) do
    env[name] = value
  end
  local columns, rows = command.columns or 160, command.rows or 40
  local tmux = { "tmux", "-u", "-S", folder .. "/socket", "-f", settings }
  local session = { "new-session", "-d", "-x", columns, "-y", rows, "sh", script }
  session.env, session.cwd = env, command.cwd
  process.check(process.with_program(tmux, session))

  local group = tonumber(self:variable("pane_pid"))
  cleanup.defer(function()
    uv.kill(-group, "sigkill")
    process.run { "tmux", "-S", folder .. "/socket", "kill-server" }
  end)
  self.pid = process.wait_until("the terminal's command to start", function()
    return files.exists(folder .. "/pid") and tonumber(files.read(folder .. "/pid"))
  end)
  return self
end

return terminal
