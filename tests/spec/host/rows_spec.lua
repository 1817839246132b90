local t = require("support")

describe("two scripts that print rows", function()
  local function run(format)
    local trace, script = t.trace("net10-server-loh"), "gcmon.columns{'gen'}"
    return t.gcmon { "--replay", trace, "--format", format, "default", "-e", script }
  end

  it("are refused under CSV, whose rows must all have one shape", function()
    local refused = run("csv")
    assert.are.same({ 2, "" }, { refused.status, refused.stdout })
    assert.matches("one CSV cannot hold both", refused.stderr)
  end)

  it("each get their line under JSON", function()
    local rows = t.json_lines(run("json").stdout)
    assert.are.same({ index = rows[1].index, gen = rows[1].gen }, rows[2])
  end)
end)

describe("what scripts print while another has the full screen", function()
  it("stays off it, and is shown when it is left", function()
    local app = t.workload {}
    local terminal = t.terminal {
      t.executable,
      "-p",
      app.pid,
      "-e",
      [[gcmon.on("gc", function(gc) print("behind") end)]],
      "-e",
      [[gcmon.terminal.full_screen(true)
        gcmon.on("gc", function() gcmon.write("in front") end)
        gcmon.on("key", function() gcmon.terminal.full_screen(false) end)]],
    }
    app:wait_for_monitor()
    app:collect(1)
    terminal:wait_for("in front")
    assert.does_not.match("behind", terminal:screen())
    terminal:type("x")
    terminal:wait_for("behind")
  end)
end)
