local paths = require("support.paths")
local t = require("support")
local watching = require("support.watching")

local function publish(with_events)
  t.needs("dotnet")
  local output = ("%s/build/dotnet/Native-%s"):format(t.root, with_events)
  local project = t.root .. "/tests/native"
  local sources = t.read(project .. "/Native.cs") .. t.read(project .. "/Native.csproj")
  if not t.exists(output .. "/sources") or t.read(output .. "/sources") ~= sources then
    t.check {
      "dotnet",
      "publish",
      project,
      "--artifacts-path=" .. output,
      "--output=" .. output,
      "--disable-build-servers",
      "-p:CppCompilerAndLinker=gcc",
      "-p:NuGetAudit=false;RunAnalyzers=false;EventSourceSupport=" .. tostring(with_events),
      env = { HOME = paths.home, XDG_CONFIG_HOME = false, DOTNET_CLI_TELEMETRY_OPTOUT = 1 },
      timeout = 500,
    }
    t.write(output .. "/sources", sources)
  end
  local app = t.start { output .. "/Native", env = { TMPDIR = t.temp_dir() } }
  app:wait_for("ready\n")
  return app
end

describe("a NativeAOT program", function()
  it("is watched if it was built with EventSourceSupport", function()
    local app = publish(true)
    local monitor = watching.attach { "-p", app.pid }
    app:write("\n\n"):wait_for("collected 2\n")
    assert.are.same({ 1, 2 }, monitor:stop():indexes())
    assert.are.equal("Native", monitor:await("attach").name)
    assert.are.equal(0, app:close_stdin():wait().status)
  end)

  it("is refused, with that cure, if it was not", function()
    local run = t.gcmon { "-p", publish(false).pid }
    assert.are.equal(1, run.status)
    assert.matches("EventSourceSupport", run.stderr)
  end)
end)
