local cli = require("support.cli")
local t = require("support")

local ROUNDS = tonumber(os.getenv("GCMON_SIGNAL_ROUNDS")) or 5
local SCRIPT = [[
gcmon.on("attach", function() print("attached") end)
gcmon.on("gc", function(gc) print("gc " .. gc.index) end)
gcmon.on("finish", function() print("finished") end)]]

describe("a signal", function()
  t.needs("dotnet")
  local app
  setup(function()
    app = t.workload()
  end)

  local function attach(prefix)
    local monitor = t.start_gcmon { "-p", app.pid, "-e", SCRIPT, prefix = prefix }
    monitor:wait_for("attached")
    return monitor
  end

  for _, name in ipairs { "sigint", "sigterm", "sighup" } do
    it(name .. " delivers the last GC, runs finish and leaves no session #thread", function()
      for _ = 1, ROUNDS do
        local monitor = attach()
        local index = app:collect().gcs
        local output = cli.output(monitor:signal(name):wait())
        assert.matches(("gc %d\nfinished\n$"):format(index), output)
        cli.wait_for_no_session(app)
      end
    end)
  end

  it("is left ignored under nohup", function()
    local monitor = attach({ "nohup" }):signal("sighup")
    for _ = 1, 2 do
      monitor:wait_for("gc " .. app:collect().gcs)
    end
    assert.not_matches("finished", monitor.stdout)
    cli.output(monitor:signal("sigterm"):wait())
  end)

  it("stops a replay that waits for its input", function()
    local monitor = t.start_gcmon { "--replay", "-", "-e", SCRIPT }
    monitor:write(t.read(cli.TRACE):sub(1, -2)):wait_for("attached")
    assert.matches("finished\n$", cli.output(monitor:signal("sigint"):wait()))
  end)
end)

describe("job control", function()
  t.needs("dotnet", "tmux", "dash")

  local function wait_until_raw(shell)
    t.wait_until("keys to be read", function()
      return not cli.is_cooked(shell)
    end)
  end

  it("Ctrl-Z ends the session and restores the terminal, and fg takes both up again", function()
    local app = t.workload()
    local shell, start = cli.shell()
    local pid = start("-p " .. app.pid)
    shell:wait_for("Monitoring")
    assert.is_false(cli.is_cooked(shell))

    shell:keys("C-z")
    cli.wait_for_stop(pid)
    assert.is_true(cli.is_cooked(shell))
    cli.wait_for_no_session(app)
    app:command("storm 1500")

    shell:type("fg\n")
    wait_until_raw(shell)
    app:wait_for_monitor()
    shell:wait_for(cli.row(app:collect().gcs))

    shell:keys("C-z")
    cli.wait_for_stop(pid)
    app:command("storm 1500")
    assert.are.equal(0, app:exit())
    shell:type("fg; echo status $?\n")
    shell:wait_for("status 0")
  end)

  it("Ctrl-Z stops a replay whose output is blocked", function()
    local shell, start = cli.shell()
    local replays = (" --replay " .. cli.TRACE):rep(30)
    local pid = start(replays .. " --format json | (head -c 1; echo; echo blocked$?; sleep 600)")
    shell:wait_for("blocked0")
    shell:keys("C-z")
    cli.wait_for_stop(pid)
  end)

  it("Ctrl-Z leaves the full screen, and fg has it painted again", function()
    local app = t.workload()
    local script = t.temp_file(
      "paint.lua",
      [[
      gcmon.terminal.full_screen(true)
      local function paint() gcmon.terminal.draw { "painted" } end
      gcmon.on("attach", paint)
      gcmon.on("resize", paint)]]
    )
    local shell, start = cli.shell()
    start(("-p %d %s"):format(app.pid, script))
    shell:wait_for("painted")
    shell:keys("C-z")
    assert.not_matches("painted", shell:wait_for("Stopped"))
    assert.are.equal("0", shell:variable("alternate_on"))
    shell:type("fg\n")
    shell:wait_for("painted")
    assert.are.equal("1", shell:variable("alternate_on"))
  end)

  it("a background job keeps running, leaves the keys alone, and takes them after fg", function()
    local app = t.workload()
    local shell, start = cli.shell()
    shell:type("stty tostop\n")
    start(("-p %d &"):format(app.pid))
    shell:wait_for("Monitoring")
    shell:type("echo $((6 * 7))x\n")
    shell:wait_for("42x")
    shell:wait_for(cli.row(app:collect().gcs))
    assert.is_true(cli.is_cooked(shell))

    shell:type("fg; echo status $?\n")
    wait_until_raw(shell)
    shell:keys("q")
    shell:wait_for("status 0")
    assert.is_true(cli.is_cooked(shell))
  end)

  it("Ctrl-Z stops COMMAND with the monitor, and fg continues both", function()
    local shell, start = cli.shell()
    local pid = start([[-- sh -c 'echo child $$; read word; echo "got $word"; exit 5']])
    local child = tonumber(shell:wait_for("child %d+"):match("child (%d+)"))
    shell:keys("C-z")
    cli.wait_for_stop(pid)
    cli.wait_for_stop(child)
    shell:wait_for("Stopped")
    shell:type("fg; echo status $?\n")
    t.wait_until("COMMAND to go on", function()
      return cli.state(child) ~= "T"
    end)
    shell:type("it\n")
    shell:wait_for("got it.*status 5")
  end)
end)
