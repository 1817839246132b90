-- The installed .NET runtimes, and the project's .NET programs, built on first use.
local files = require("support.files")
local paths = require("support.paths")
local process = require("support.process")
local uv = require("luv")

local dotnet = { versions = { "3.1", "5", "6", "7", "8", "9", "10", "11" } }

local function dotnet_root(host)
  return assert(uv.fs_realpath(host)):match("^(.*)/")
end

local function newest_runtime(root)
  local newest = 0
  for _, name in ipairs(files.list(root .. "/shared/Microsoft.NETCore.App")) do
    newest = math.max(newest, tonumber(name:match("^%d+")))
  end
  return newest
end

--- Programs roll forward, so an installation stands for the newest runtime in it.
---@param version? string|number One of `versions`; nil for the SDK's own.
---@return string? root The folder with its `dotnet`; nil if it, or the SDK, is missing.
function dotnet.find(version)
  local host = files.find_program("dotnet")
  local root = host and dotnet_root(host)
  if not root or not files.exists(root .. "/sdk") then
    return nil
  elseif not version or newest_runtime(root) == math.floor(tonumber(version)) then
    return root
  end
  root = ("%s/dotnet-%s/lib/dotnet"):format(paths.cache, version)
  return files.exists(root .. "/dotnet") and root or nil
end

local built = {}

---@param project string A folder with one .csproj, from the project's root.
---@return string folder It holds "release", or "release_FRAMEWORK" for each of several.
function dotnet.build(project)
  built[project] = built[project]
    or process
      .check {
        paths.root .. "/tools/build-dotnet",
        paths.root .. "/" .. project,
        env = { HOME = paths.home, XDG_CONFIG_HOME = false }, -- For NuGet's settings and cache.
        timeout = 600,
      }
      :match("[^\n]+")
  return built[project]
end

---@param ... string|number "json FILE", "table FILE", "details FILE" or "live PID".
---@return support.Command command It runs TraceEvent. Declare `needs("dotnet")` first.
function dotnet.reference(...)
  return { "dotnet", dotnet.build("tests/bench/reference") .. "/release/Reference.dll", ... }
end

return dotnet
