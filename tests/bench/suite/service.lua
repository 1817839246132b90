-- The ASP.NET Core service of tests/bench/service, and load on it over loopback.
local dotnet = require("support.dotnet")
local settings = require("bench.suite.settings")
local t = require("support")

local service = {}

---@return support.Process app With `url`, already warm.
function service.start()
  local program = dotnet.build("tests/bench/service") .. "/release/Service.dll"
  local address, folder = "http://127.0.0.1:" .. t.free_port(), t.temp_dir()
  local app =
    t.start { "dotnet", program, "--urls", address, cwd = folder, env = { TMPDIR = folder } }
  app:wait_for("ready")
  app.url, app.tmpdir = address .. "/order", folder
  service.load(app, settings.quick and 3 or 15)
  return app
end

---@return number requests_per_second
function service.load(app, seconds)
  local output = t.check { "wrk", "-t1", "-c16", "-d" .. seconds, app.url, timeout = seconds + 60 }
  assert(not output:find("Non-2xx", 1, true), output)
  return tonumber(output:match("Requests/sec:%s*(%S+)"))
end

return service
