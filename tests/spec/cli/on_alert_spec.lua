local cli = require("support.cli")
local t = require("support")

local function alerts(count)
  return ("for i = 1, %d do gcmon.alert { message = 'a' .. i, key = 'k' .. i } end"):format(count)
end

describe("--on-alert", function()
  local folder
  before_each(function()
    folder = t.temp_dir()
  end)

  local function run(script, command, ...)
    return cli.replay { "-e", script, "--on-alert", command, cwd = folder, ... }
  end

  it("hands over the alert as JSON and variables, never as shell code", function()
    local message = [[$(touch hacked) `touch hacked` '; touch hacked; "]]
    local script = ([[gcmon.on("attach", function(process)
      print(process.pid, process.name)
      gcmon.alert { message = %q, severity = "critical", key = "k", process = process }
    end)]]):format(message)
    local command = "cat >json; printenv GCMON_MESSAGE GCMON_SEVERITY GCMON_PID GCMON_PROCESS >env"
    local pid, name = cli.output(run(script, command)):match("(%d+)\t(%S+)")
    assert.are.equal(message, t.json_lines(t.read(folder .. "/json"))[1].message)
    assert.are.same({ message, "critical", pid, name }, t.lines(t.read(folder .. "/env")))
    assert.are.same({ "env", "json" }, t.list(folder))
  end)

  it(
    "runs for each alert in order before the exit, and keeps its output out of the data #thread",
    function()
      local finished = run(alerts(3), 'echo "ran $GCMON_MESSAGE"')
      assert.are.equal("", cli.output(finished))
      assert.matches("ran a1\n.*ran a2\n.*ran a3\n", finished.stderr)
    end
  )

  it("starts the command with no signal blocked", function()
    local finished = run(alerts(1), "exec grep SigBlk /proc/self/status")
    assert.matches("SigBlk:%s+0+\n", finished.stderr)
  end)

  it("is not run for an alert that only repeats", function()
    cli.output(run("gcmon.on('gc', function() gcmon.alert('again') end)", "echo >>runs"))
    assert.are.equal("\n", t.read(folder .. "/runs"))
  end)

  it("reports and counts a failure, without showing the command", function()
    local finished = run(alerts(1), "exit 3 # SECRET", "--results=results")
    assert.matches("%-%-on%-alert: the command failed with status 3", finished.stderr)
    assert.not_matches("SECRET", finished.stderr)
    assert.matches("\n[%w_]*deliver[%w_]*[^\n]* 1\n", t.read(folder .. "/results"))
  end)

  it("kills a command at its deadline, with its children", function()
    local finished = run(alerts(1), "sleep 600 & echo $! >pid; wait", "--on-alert-timeout=2")
    assert.matches("the command was killed", finished.stderr)
    cli.wait_for_end(tonumber(t.read(folder .. "/pid")))
  end)

  it("drops what does not fit its queue or its time, and says so", function()
    local finished = run(alerts(300), "sleep 600", "--on-alert-timeout=1")
    assert.matches("256 are waiting already", finished.stderr)
    assert.matches("the run ended before", finished.stderr)
  end)

  it("acts once on a long GC of a live process, while rows go on", function()
    local app = t.workload()
    local script = [[gcmon.on("gc", function(gc)
      if gc.gen == 2 and gc.pause_ms > 0.001 then gcmon.alert("long GC " .. gc.index) end
    end)]]
    local command =
      'echo "$GCMON_MESSAGE" >>log; echo started; until [ -e go ]; do sleep 0.05; done'
    local monitor = t.start_gcmon {
      "-p" .. app.pid,
      "default",
      "--eval=" .. script,
      "--on-alert=" .. command,
      "--on-alert-timeout=600",
      cwd = folder,
    }
    app:wait_for_monitor()
    local index = app:collect(1, 2).gcs
    monitor:wait_for_stderr("started")
    monitor:wait_for(cli.row(app:collect(3, 2).gcs))
    t.write(folder .. "/go", "")
    cli.output(monitor:signal("sigint"):wait())
    assert.are.equal(("long GC %d\n"):format(index), t.read(folder .. "/log"))
  end)
end)
