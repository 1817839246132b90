local t = require("support")
local uv = require("luv")
local watching = require("support.watching")

local CONTAINER = { "unshare", "--pid", "--fork", "--mount-proc" }
local NOBODY = 65534

local function assert_attaches(app, pid, options)
  options = options or {}
  table.move({ "-p", pid }, 1, 2, 1, options)
  local monitor = watching.attach(options)
  watching.sees_next_gc(monitor, app, pid)
  monitor:stop()
end

local function refusal(command)
  local run = t.gcmon(command)
  assert.are.equal(1, run.status, run.stderr)
  assert.are.equal(1, #t.lines(run.stderr), run.stderr)
  return run.stderr
end

local function private_tmp()
  return watching.own_mounts("mount -t tmpfs tmpfs /tmp")
end

describe("the monitor finds the socket", function()
  it("of a container's process by the host's PID", function()
    local prefix = watching.chain(CONTAINER, private_tmp())
    local app = t.workload { prefix = prefix, env = { TMPDIR = false } }
    assert.are.equal(1, watching.inner_pid(app))
    assert_attaches(app, watching.child_of(app.pid))
  end)

  it("of a service with a private /tmp", function()
    local app = t.workload { prefix = private_tmp(), env = { TMPDIR = false } }
    assert_attaches(app, app.pid)
  end)

  it("behind an absolute link that means another place to the monitor", function()
    local setup = "mount -t tmpfs tmpfs /tmp && mkdir /tmp/real && ln -s /tmp/real /tmp/link"
    local app = t.workload { prefix = watching.own_mounts(setup), env = { TMPDIR = "/tmp/link" } }
    assert_attaches(app, app.pid)
  end)

  it("of each PID 1 that shares a folder with living and dead others", function()
    t.needs("namespaces")
    local options = { prefix = CONTAINER, env = { TMPDIR = t.temp_dir() } }
    t.workload(options):kill()
    local first, second = t.workload(options), t.workload(options)
    second:collect(10)
    local files = t.list(options.env.TMPDIR)

    assert_attaches(first, watching.child_of(first.pid))
    assert_attaches(second, watching.child_of(second.pid))
    assert.are.same(files, t.list(options.env.TMPDIR))
  end)

  it("under a relative TMPDIR", function()
    local app = t.workload { cwd = t.temp_dir(), env = { TMPDIR = "." } }
    assert_attaches(app, app.pid)
  end)

  it("of a process that is not yet .NET", function()
    local command = t.workload_command { prefix = { "sh", "-c", 'sleep 0.2; exec "$@"', "sh" } }
    local app = t.start(command)
    local monitor = watching.attach { "-p", app.pid }
    assert.are.equal("Workload", monitor:stop():await("attach").name)
  end)

  it("of another user's process, as root", function()
    t.needs("root")
    local app = t.workload { user = NOBODY }
    assert_attaches(app, app.pid)
  end)

  it("in a shared folder, as root without CAP_SYS_PTRACE", function()
    t.needs("root")
    local app = t.workload { user = NOBODY }
    local prefix = { "setpriv", "--bounding-set=-sys_ptrace", "timeout", "--foreground", "60" }
    assert_attaches(app, app.pid, { prefix = prefix })
  end)

  it("by its path", function()
    local app = t.workload()
    local monitor = watching.attach { "--socket", app:socket() }
    watching.sees_next_gc(monitor, app, app.pid)
    app:exit()
    assert.are.equal(0, monitor:wait().status)
    assert.are.equal("exited", monitor:await("detach").why)
  end)

  local function long_folder(length)
    local folder = t.temp_dir()
    folder = folder .. "/" .. ("x"):rep(length - #folder - 1)
    assert(uv.fs_mkdir(folder, tonumber("700", 8)))
    return folder
  end

  for _, runtime in ipairs { "3.1", "8", "10" } do
    for _, length in ipairs { 60, 90, 200 } do
      local name = "under a TMPDIR of %d bytes on .NET %s, or blames that length if there is none"
      it(name:format(length, runtime), function()
        local folder = long_folder(length)
        local app = t.workload { runtime = runtime, env = { TMPDIR = folder } }
        if table.concat(t.list(folder)):find("dotnet-", 1, true) then
          assert_attaches(app, app.pid)
        else
          assert.is_true(length > 60)
          assert.matches("TMPDIR is too long.*shorter", refusal { "-p", app.pid })
        end
      end)
    end
  end
end)

describe("the monitor names the cause and the cure", function()
  it("for a PID that does not exist", function()
    assert.matches("no such process.*%-%-list", refusal { "-p", 0x7FFFFFF })
  end)

  it("for a process that is not .NET", function()
    local other = t.start { "sleep", "60" }
    assert.matches("not a .NET process", refusal { "-p", other.pid }, 1, true)
  end)

  it("for another user's process", function()
    t.needs("root")
    local app = t.workload { user = NOBODY }
    local message = refusal { "-p", app.pid, user = NOBODY - 1 }
    assert.matches("permission denied.*user nobody.*as root", message)
  end)

  it("for a private /tmp that root may not look into", function()
    t.needs("root")
    local app = t.workload { prefix = private_tmp(), env = { TMPDIR = false } }
    local prefix = { "setpriv", "--bounding-set=-sys_ptrace" }
    assert.matches("CAP_SYS_PTRACE", refusal { "-p", app.pid, prefix = prefix })
  end)

  for runtime, variable in pairs {
    ["3.1"] = "COMPlus_EnableDiagnostics",
    ["8"] = "DOTNET_EnableDiagnostics",
    ["10"] = "DOTNET_EnableDiagnostics_IPC",
  } do
    it("for " .. variable .. "=0, and shows no other variable", function()
      local app = t.workload { runtime = runtime, env = { [variable] = 0, TOKEN = "hunter2" } }
      local message = refusal { "-p", app.pid }
      assert.matches(variable .. "=0; restart", message)
      assert.does_not.match("hunter2", message)
    end)
  end

  it("for a socket that was removed", function()
    local app = t.workload()
    os.remove(app:socket())
    assert.matches("has been removed.*only a restart", refusal { "-p", app.pid })
  end)

  it("for a TMPDIR that does not exist", function()
    local app = t.workload { env = { TMPDIR = "/no/such\27[31m" } }
    local message = refusal { "-p", app.pid }
    assert.matches("/no/such.* does not exist", message)
    assert.does_not.match("\27", message)
  end)

  it("for a stopped process, and leaves it whole", function()
    local app = t.workload { runtime = "3.1" }
    watching.freeze(app.pid)
    assert.matches("is stopped.*kill %-CONT", refusal { "-p", app.pid })
    app:signal("sigcont"):collect(1)
    assert.are.equal(0, app:exit())
  end)

  it("for a socket that nobody listens on", function()
    local app = t.workload()
    local socket = app:socket()
    app:kill()
    assert.matches("nothing listens", refusal { "--socket", socket })
  end)
end)

describe("the ID of a thread", function()
  it("is refused, with the PID of its process", function()
    local app = t.workload()
    local threads = t.list(("/proc/%d/task"):format(app.pid))
    local thread = tonumber(threads[1]) == app.pid and threads[2] or threads[1]
    assert.matches("a thread of process " .. app.pid, refusal { "-p", thread })
  end)
end)
