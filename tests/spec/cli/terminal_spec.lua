local cli = require("support.cli")
local t = require("support")

local FULL_SCREEN = [[
gcmon.on("attach", function()
  gcmon.terminal.full_screen(true)
  gcmon.terminal.draw { "painted" }
  gcmon.note("said meanwhile")
end)]]

describe("on a terminal", function()
  t.needs("dotnet", "tmux")
  local app
  setup(function()
    app = t.workload()
  end)

  local function watch(...)
    return t.terminal { t.executable, "-p", app.pid, ... }
  end

  local function assert_restored(terminal)
    assert.is_true(cli.is_cooked(terminal))
    assert.are.equal("0", terminal:variable("alternate_on"))
    assert.are.equal("1", terminal:variable("cursor_flag"))
  end

  it("s prints the heap stats, and another key exits", function()
    local terminal = watch()
    terminal:wait_for("press s for current stats.*Monitoring")
    terminal:keys("s")
    terminal:wait_for("No stats collected yet%.")
    local index = app:collect().gcs
    terminal:wait_for(cli.row(index))
    terminal:keys("s")
    terminal:wait_for(("Heap Stats as of .*%%(Run %d for gen 0%%).*Gen 4:"):format(index))
    terminal:keys("x")
    assert.are.equal(0, terminal:wait())
    assert_restored(terminal)
  end)

  it("scripts get characters, and keys by name", function()
    local terminal = watch("-e", "gcmon.on('key', function(key) gcmon.write(key, ',') end)")
    terminal:wait_for(tostring(app.pid))
    terminal:keys("a", "é", "Up", "F5", "PageDown", "Enter", "Escape")
    terminal:wait_for("a,é,up,page_down,enter,escape,")
    terminal:keys("C-c")
    assert.are.equal(0, terminal:wait())
    assert_restored(terminal)
  end)

  it("the keyboard is left to a pager at the end of a pipe", function()
    local terminal = t.terminal { "sh", "-c", '"$0" -p "$1" | cat', t.executable, app.pid }
    assert.not_matches("press s", terminal:wait_for("Monitoring"))
    assert.is_true(cli.is_cooked(terminal))
    terminal:keys("C-c")
    terminal:wait()
  end)

  it("the full screen ends with the run, and messages come out after it", function()
    local terminal = watch("-e", FULL_SCREEN)
    terminal:wait_for("painted")
    assert.are.equal("1", terminal:variable("alternate_on"))
    terminal:signal("sigterm")
    assert.are.equal(0, terminal:wait())
    assert_restored(terminal)
    assert.matches("said meanwhile", terminal:screen())
  end)

  it("a script that is stuck for good ends the run with the terminal restored", function()
    local stuck = "gcmon.on('key', function() ('a'):rep(99):find(('a*'):rep(99) .. 'b') end)"
    local terminal = watch("-e", FULL_SCREEN, t.temp_file("stuck.lua", stuck))
    terminal:wait_for("painted")
    terminal:keys("x")
    assert.are.equal(1, terminal:wait())
    assert_restored(terminal)
    assert.matches("stuck%.lua", terminal:screen())
  end)

  it("a narrow table drops whole columns and says which, until it is widened", function()
    local terminal = t.terminal { t.executable, "-p", app.pid, columns = 40 }
    terminal:wait_for("Monitoring")
    local narrow = terminal:wait_for(cli.row(app:collect().gcs))
    assert.matches("gen2 size %(mb%)", (narrow:gsub("\n", "")))
    assert.matches("\nGC# *%d+ [^\n]* %d+%.%d%d[^\n]*\n+$", narrow)

    terminal:resize(160, 40)
    t.wait_until("a wide row", function()
      local screen = terminal:wait_for(cli.row(app:collect().gcs))
      return screen:find("Induced | +[%d.]+ | +[%d.]+ | +[%d.]+ | +[%d.]+ |\n+$")
    end)
    terminal:keys("q")
    assert.are.equal(0, terminal:wait())
  end)
end)

describe("a replay on a terminal", function()
  t.needs("tmux")

  local function screen(prefix, ...)
    local terminal = t.terminal { t.executable, "--replay", cli.TRACE, prefix = prefix, ... }
    assert.are.equal(0, terminal:wait())
    return terminal:screen { colour = true, history = true }
  end

  it("has colour that leaves the background alone and adds no meaning", function()
    local coloured = screen { "env", "-u", "NO_COLOR" }
    assert.matches("\27%[", coloured)
    assert.not_matches("[[;]4[0-8][;m]", coloured)
    local plain = screen { "env", "NO_COLOR=1" }
    assert.are.equal(plain:match("GC#.*"), (coloured:gsub("\27%[[%d;]*m", ""):match("GC#.*")))
  end)

  it("has no colour under NO_COLOR, TERM=dumb or use_plain_text", function()
    assert.not_matches("\27", screen { "env", "NO_COLOR=1" })
    assert.not_matches("\27", screen { "env", "TERM=dumb" })
    local config = t.temp_file("plain.yaml", "theme: {use_plain_text: True}")
    assert.not_matches("\27", screen(nil, "-c", config))
  end)

  it("takes its colours from the theme", function()
    local themed = t.root .. "/tests/fixtures/configs/themed.yaml"
    assert.matches("38;2;138;96;0", screen({ "env", "-u", "NO_COLOR" }, "-c", themed))
  end)

  it("shows progress while it is slow, and takes the line away", function()
    local folder, app = t.temp_dir(), t.workload()
    local recorder = t.start_gcmon { "-p", app.pid, "-e", "return", "--record=trace", cwd = folder }
    app:wait_for_monitor()
    local count = app:command("storm 12000").gcs
    app:exit()
    cli.output(recorder:wait())

    -- Progress is reported every 4 MB, so the script dawdles between the first two reports.
    local dawdle = ([[gcmon.on("gc", function(gc)
      local deadline = gc.index == %d and os.clock() + 0.6 or 0
      while deadline > 0 and os.clock() < deadline do end
    end)]]):format(count * 6300000 // #t.read(folder .. "/trace"))
    local pipeline =
      [[{ head -c -1 trace; until [ -e done ]; do sleep 0.05; done; tail -c 1 trace; } |
      "$0" --replay - -e "$1"]]
    local terminal = t.terminal { "sh", "-c", pipeline, t.executable, dawdle, cwd = folder }
    terminal:wait_for("gcmon%-lua: read [%d.]+ MB")
    t.write(folder .. "/done", "")
    assert.are.equal(0, terminal:wait())
    assert.not_matches("MB", terminal:screen())
  end)
end)
