-- Where the project, its build and the downloaded tools are.
local uv = require("luv")

local this_folder = debug.getinfo(1, "S").source:match("^@(.*)/")
local root = assert(uv.fs_realpath(this_folder .. "/../.."))

local build = os.getenv("GCMON_BUILD") or "build"
if build:sub(1, 1) ~= "/" then
  build = root .. "/" .. build
end

-- Read now, because the tests replace HOME.
local home = uv.os_homedir()

return {
  root = root,
  build = build,
  executable = build .. "/gcmon-lua",
  home = home,
  cache = (os.getenv("XDG_CACHE_HOME") or home .. "/.cache") .. "/gcmon-lua",
}
