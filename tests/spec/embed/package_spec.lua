-- Everything here starts from a clone, so it tests what is committed.
local t = require("support")

local BUILD_SECONDS = 900

local function shell(script, options)
  local command = options or {}
  command[1], command[2], command[3], command.timeout = "bash", "-ec", script, BUILD_SECONDS
  return t.check(command)
end

-- `command` runs an installed gcmon-lua, and gets the target's PID appended.
local function assert_watches_a_live_process(command)
  local app = t.workload {}
  command[#command + 1], command.cwd = app.pid, t.temp_dir()
  local monitor = t.start(command)
  monitor:wait_for("Monitoring process with name: Workload")
  local totals = app:collect(2)
  monitor:wait_for("GC# +" .. totals.gcs .. " | NonConcurrentGC |")
  return app, monitor
end

describe("a clone #unsanitized", function()
  local folder

  setup(function()
    folder = t.temp_dir()
    t.check { "git", "clone", "--quiet", "file://" .. t.root, folder .. "/clone" }
    shell("packaging/build", { cwd = folder .. "/clone" })
    shell(
      [[meson install -C clone/build-package/shared --destdir "$PWD/installed" --quiet
        mv clone/dist dist
        rm -rf clone]],
      { cwd = folder }
    )
  end)

  describe("after meson install", function()
    local function installed(path)
      return folder .. "/installed/usr/" .. path
    end

    it("watches a live process with the checkout gone", function()
      assert_watches_a_live_process { installed("bin/gcmon-lua"), "-p" }
    end)

    it("has libraries that pkg-config finds, shared and static", function()
      local output = shell(
        [[export PKG_CONFIG_PATH=$(echo "$1"/lib/*/pkgconfig) LD_LIBRARY_PATH=$(echo "$1"/lib/*-*)
          flags() { pkg-config --define-variable=prefix="$1" --cflags --libs "${@:2}" gcmon; }
          cc "$2" -o shared $(flags "$1")
          cc "$2" -o static $(flags "$1" --static | sed 's/-lgcmon/-l:libgcmon.a/')
          ./shared <"$3" | head -n 1
          LD_LIBRARY_PATH= ./static <"$3" | head -n 1]],
        {
          [4] = "bash",
          [5] = installed(""),
          [6] = t.root .. "/examples/embed/reader.c",
          [7] = t.trace("net10-workstation-background"),
          cwd = t.temp_dir(),
        }
      )
      assert.matches("^GC 1: [^\n]*\nGC 1: [^\n]*\n$", output)
    end)

    it("lets a team's tests require gcmon.testing", function()
      local env = {
        LUA_PATH = installed("share/lua/5.4/?.lua"),
        GCMON_LUA = installed("bin/gcmon-lua"),
      }
      local code = [[io.write(require("gcmon.testing").run{
        code = "gcmon.on('gc', function(gc) print(gc.gen) end)", records = { { gen = 2 } }
      }.output)]]
      assert.are.equal("2\n", t.check { "lua5.4", "-e", code, env = env, cwd = t.temp_dir() })
      assert.is_true(t.exists(installed("share/lua/5.4/gcmon/definitions.lua")))
    end)

    it("has a man page with every option", function()
      t.needs("groff")
      local page = t.run {
        "groff",
        "-man",
        "-Tascii",
        "-ww",
        "-P-cbou",
        "-rHY=0",
        installed("share/man/man1/gcmon-lua.1"),
      }
      assert.are.equal("", page.stderr)
      for option in t.gcmon({ "--help" }).stdout:gmatch("%-%-%a[%a-]+") do
        assert.matches(option, page.stdout, 1, true)
      end
    end)

    local function assert_completes(shell_command, set_up)
      local path = installed("bin:") .. os.getenv("PATH")
      shell_command.env, shell_command.cwd = { PATH = path, PS1 = "> " }, t.temp_dir()
      local terminal = t.terminal(shell_command)
      terminal:type(set_up .. "; echo rea''dy\n")
      terminal:wait_for("ready")
      terminal:type("gcmon-lua --forma\tjs\tdefa\t")
      terminal:wait_for("gcmon%-lua %-%-format json default")
    end

    it("completes options, their values and recipes in bash", function()
      local file = installed("share/bash-completion/completions/gcmon-lua")
      assert_completes({ "bash", "--norc" }, "source " .. file)
    end)

    it("completes them in zsh", function()
      t.needs("zsh")
      local functions = installed("share/zsh/vendor-completions")
      assert_completes(
        { "zsh", "-f" },
        "fpath+=" .. functions .. "; autoload compinit; compinit -uD"
      )
    end)
  end)

  it("gives a .deb that dpkg installs, and that then watches a live process", function()
    t.needs("root", "namespaces")
    -- Overlays in a mount namespace of its own keep the machine as it is.
    local script = [[
      mount -t tmpfs none "$1"
      for place in usr etc var; do
        mkdir "$1/$place" "$1/$place.work"
        layers=lowerdir=/$place,upperdir=$1/$place,workdir=$1/$place.work
        mount -t overlay none -o "$layers" /$place
      done
      dpkg --install "$2"/gcmon-lua_*.deb >&2
      pkg-config --exists gcmon
      exec /usr/bin/gcmon-lua -p "$3"]]
    assert_watches_a_live_process {
      "unshare",
      "--mount",
      "bash",
      "-ec",
      script,
      "bash",
      t.temp_dir(),
      folder .. "/dist",
    }
  end)

  it("gives a source archive that works as a meson subproject", function()
    local project = t.temp_dir()
    t.write(project .. "/main.c", t.read(t.root .. "/examples/embed/reader.c"))
    t.write(
      project .. "/meson.build",
      "project('agent', 'c')\n"
        .. "executable('agent', 'main.c', dependencies: dependency('gcmon', fallback: 'gcmon-lua'))"
    )
    shell(
      [[mkdir -p subprojects/gcmon-lua
        tar -xf "$0"/gcmon-lua-*.tar.gz -C subprojects/gcmon-lua --strip-components=1
        meson setup build --force-fallback-for=gcmon
        meson compile -C build agent]],
      { [4] = folder .. "/dist", cwd = project }
    )
    local trace = t.read(t.trace("net10-workstation-background"))
    assert.matches("^GC 1: ", t.check { project .. "/build/agent", stdin = trace })
  end)

  describe("gives a static executable", function()
    it("of at most 3 MB", function()
      assert.is_true(#t.read(folder .. "/dist/gcmon-lua-static") <= 3e6)
    end)

    it("that watches a live process and serves metrics from an empty root", function()
      t.needs("root", "namespaces", "curl")
      local root, port = t.temp_dir(), t.free_port()
      -- As in a container made from scratch, there is /proc and nothing else.
      local script = [[
        cp "$1" "$0/gcmon-lua"
        mkdir "$0/proc"
        mount -t proc none "$0/proc"
        exec chroot "$0" /gcmon-lua default --metrics "$2" -p "$3"]]
      local executable = folder .. "/dist/gcmon-lua-static"
      local command = { "unshare", "--mount", "bash", "-ec", script, root, executable, port }
      assert_watches_a_live_process(command)
      t.wait_until("the GCs in the metrics", function()
        local page = t.check { "curl", "-sS", "--noproxy", "*", "127.0.0.1:" .. port .. "/metrics" }
        return page:find("\ndotnet_gc_induced_collections_total%b{} 2\n")
      end)
    end)

    it("that says what it lacks", function()
      local arguments =
        { "--replay", t.trace("net10-server-loh"), "--webhook", "http://127.0.0.1:1" }
      local run = t.run { folder .. "/dist/gcmon-lua-static", "alerts", table.unpack(arguments) }
      assert.are_not.equal(0, run.status)
      assert.matches("static", run.stderr)
    end)
  end)
end)
