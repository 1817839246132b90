-- Files and temporary folders.
local cleanup = require("support.cleanup")
local uv = require("luv")

local files = {}

---@param path string
---@return string
function files.read(path)
  local file = assert(io.open(path, "rb"))
  local bytes, problem = file:read("a")
  file:close()
  return (assert(bytes, problem))
end

---@param path string
---@return boolean
function files.exists(path)
  return uv.fs_lstat(path) ~= nil
end

---@param path string Made with its parents, if missing.
function files.make_dir(path)
  if path ~= "" and not files.exists(path) then
    files.make_dir(path:match("^(.*)/") or "")
    assert(uv.fs_mkdir(path, tonumber("755", 8)))
  end
end

---@param path string Its folder is made if missing.
---@param bytes string
---@return string path
function files.write(path, bytes)
  files.make_dir(path:match("^(.*)/") or "")
  local file = assert(io.open(path, "wb"))
  assert(file:write(bytes))
  assert(file:close())
  return path
end

---@param folder string
---@return string[] names Sorted.
function files.list(folder)
  local names = {}
  for name in uv.fs_scandir_next, (assert(uv.fs_scandir(folder))) do
    table.insert(names, name)
  end
  table.sort(names)
  return names
end

---@param path string Removed with all that it holds. Links are not followed.
function files.remove(path)
  local stat = uv.fs_lstat(path)
  if stat and stat.type == "directory" then
    uv.fs_chmod(path, tonumber("700", 8))
    for _, name in ipairs(files.list(path)) do
      files.remove(path .. "/" .. name)
    end
    uv.fs_rmdir(path)
  elseif stat then
    uv.fs_unlink(path)
  end
end

--- The path is short, since a socket's may hold only 107 bytes.
---@param mode? string Octal; "755" unless given, so that tests can act as another user.
---@param parent? string "/tmp" unless given.
---@return string path
function files.temp_dir(mode, parent)
  files.make_dir(parent or "/tmp")
  local path = assert(uv.fs_mkdtemp((parent or "/tmp") .. "/gcmon-XXXXXX"))
  assert(uv.fs_chmod(path, tonumber(mode or "755", 8)))
  cleanup.defer(function()
    files.remove(path)
  end)
  return path
end

---@param name string
---@param bytes string
---@return string path A file of that name, alone in a new folder.
function files.temp_file(name, bytes)
  return files.write(files.temp_dir() .. "/" .. name, bytes)
end

---@param path string A file, or a folder of files.
---@param parent? string As for `temp_dir`.
---@return string copy One that other users can reach, if they can reach `parent`.
function files.public_copy(path, parent)
  local folder = files.temp_dir(nil, parent)
  if uv.fs_stat(path).type ~= "directory" then
    local copy = folder .. path:match("/[^/]*$")
    assert(uv.fs_copyfile(path, copy))
    return copy
  end
  for _, name in ipairs(files.list(path)) do
    assert(uv.fs_copyfile(path .. "/" .. name, folder .. "/" .. name))
  end
  return folder
end

---@param name string
---@return string? path Where PATH has that program.
function files.find_program(name)
  for folder in os.getenv("PATH"):gmatch("[^:]+") do
    if uv.fs_access(folder .. "/" .. name, "X") then
      return folder .. "/" .. name
    end
  end
end

---@param text string
---@return string[] lines Without their line ends.
function files.lines(text)
  local lines = {}
  for line, ending in text:gmatch("([^\n]*)(\n?)") do
    if line ~= "" or ending ~= "" then
      table.insert(lines, line)
    end
  end
  return lines
end

return files
