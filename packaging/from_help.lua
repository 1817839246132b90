-- Writes the man page or a shell's completion from the text of --help.
-- Usage: lua5.4 from_help.lua EXECUTABLE man|bash|zsh
local executable, kind = ...

---@param option string
---@return string
local function ask(option)
  local program = "'" .. executable:gsub("'", [['\'']]) .. "'"
  local pipe = assert(io.popen((executable:find("/") and "" or "./") .. program .. " " .. option))
  local text = pipe:read("a")
  assert(pipe:close())
  return text
end

---@class packaging.Option
---@field letter? string
---@field name string
---@field argument? string
---@field help string

---@class packaging.Section
---@field heading string
---@field options packaging.Option[]
---@field lines string[] Those that are no option.

local help = ask("--help")
local usage, summary = help:match("^Usage: gcmon%-lua ([^\n]*)\n([^\n]*)")
---@type packaging.Section[]
local sections = { { heading = "Description", options = {}, lines = {} } }
---@type packaging.Option[]
local options = {}

for line in help:match("\n\n(.*)"):gmatch("[^\n]+") do
  local section = sections[#sections]
  local name, rest = line:match("^  .-%-%-([%w-]+)(.*)")
  if line:find("^%u[%a ]*:$") then
    sections[#sections + 1] = { heading = line:sub(1, -2), options = {}, lines = {} }
  elseif line:find("^  %-%a, %-%-") or line:find("^      %-%-") then
    options[#options + 1] = {
      letter = line:match("^  %-(%a)"),
      name = name,
      argument = rest:match("^ (%S+)"),
      help = rest:match("  +(.*)") or "",
    }
    table.insert(section.options, options[#options])
  elseif #section.options > 0 then
    options[#options].help = (options[#options].help .. line):gsub("%s+", " "):gsub("^ ", "")
  else
    table.insert(section.lines, line)
  end
end

local writers = {}

---@param text string
---@return string
local function roff(text)
  return (text:gsub("\\", "\\e"):gsub("%-", "\\-"):gsub("^[.']", "\\&%0"))
end

function writers.man()
  print(('.TH GCMON\\-LUA 1 "" "%s"'):format(roff(ask("--version"):match("[^\n]*"))))
  print(".SH NAME\ngcmon\\-lua \\- " .. roff(summary:gsub("^.", string.lower):gsub("%.$", "")))
  print(".SH SYNOPSIS\n.B gcmon\\-lua\n" .. roff(usage))
  for _, section in ipairs(sections) do
    print(".SH " .. section.heading:upper())
    for _, option in ipairs(section.options) do
      local letter = option.letter and "\\fB\\-" .. option.letter .. "\\fR, " or ""
      local argument = option.argument and " \\fI" .. roff(option.argument) .. "\\fR" or ""
      print((".TP\n%s\\fB\\-\\-%s\\fR%s"):format(letter, roff(option.name), argument))
      print(roff(option.help))
    end
    for _, line in ipairs(section.lines) do
      print(line:find("^ ") and ".nf\n" .. roff(line:sub(3)) .. "\n.fi" or roff(line))
    end
  end
  print(".SH SEE ALSO\nThe manual, in share/doc/gcmon\\-lua.")
end

local SCRIPTS = "gcmon-lua --list-scripts 2>/dev/null | cut -d' ' -f1"

---What completes an option's argument: "pids", "scripts", "files", "words" or nothing.
---@param argument string
---@return string?
local function completer(argument)
  if argument:find("^%l+|") then
    return "words"
  end
  local word = argument:match("^%[?(%u+)%]?$")
  return ({ PID = "pids", SCRIPT = "scripts", FILE = "files", PATH = "files", DIR = "files" })[word]
end

function writers.bash()
  local actions = {
    pids = [[compgen -W "$(ps -e -o pid=)" -- "$word"]],
    scripts = ([[compgen -f -W "$(%s)" -- "$word"]]):format(SCRIPTS),
    files = [[compgen -f -- "$word"]],
    words = [[compgen -W "%s" -- "$word"]],
  }
  local names = {}
  print("_gcmon_lua() {\n    local word=$2\n    mapfile -t COMPREPLY < <(\n        case $3 in")
  for number, option in ipairs(options) do
    names[number] = "--" .. option.name
    if option.argument then
      local action = actions[completer(option.argument)] or ":"
      local words = option.argument:gsub("|", " ")
      local letter = option.letter and "-" .. option.letter .. " | " or ""
      print(("        %s--%s) %s ;;"):format(letter, option.name, action:format(words)))
    end
  end
  print("        *) if [[ $word == -* ]]; then")
  print("            " .. actions.words:format(table.concat(names, " ")))
  print("        else\n            " .. actions.scripts .. "\n        fi ;;")
  print("        esac\n    )\n}\ncomplete -o filenames -F _gcmon_lua gcmon-lua")
end

function writers.zsh()
  local actions =
    { pids = "_pids", scripts = "_gcmon_lua_scripts", files = "_files", words = "(%s)" }
  print("#compdef gcmon-lua\n_gcmon_lua_scripts() {")
  print(("  compadd -- $(%s)\n  _files\n}\n_arguments -s -S \\"):format(SCRIPTS))
  for _, option in ipairs(options) do
    local text = option.help:gsub("[][:\\]", "\\%0"):gsub("'", [['\'']])
    local value = ""
    if option.argument then
      local action = (actions[completer(option.argument)] or " "):format(
        option.argument:gsub("|", " ")
      )
      local is_optional = option.argument:find("^%[%u+%]$")
      value = (is_optional and "::" or ":") .. option.argument:gsub(":", "\\:") .. ":" .. action
    end
    for _, spelling in ipairs { "--" .. option.name, option.letter and "-" .. option.letter } do
      print(("  '*%s[%s]%s' \\"):format(spelling, text, value))
    end
  end
  print("  '*:script:_gcmon_lua_scripts'")
end

assert(writers[kind], "the kind is man, bash or zsh")()
