-- What scripts see of a real process and a real terminal.
local t = require("support")

local function messages(stderr)
  local found = {}
  for time, message in stderr:gmatch("(%S+) ALERT [^\n]-: ([^\n]*)") do
    table.insert(found, time .. " " .. message)
  end
  return found
end

describe("a script on a live process", function()
  it("raises the alerts that it raises on the recording of that run", function()
    local code = [[
      gcmon.each_process(function()
        local pauses = gcmon.window("40ms")
        gcmon.on("gc", function(gc)
          pauses:add(gc.pause_ms)
          local message = ("GC %d: %d, %.4f"):format(gc.index, pauses:count(), pauses:sum())
          gcmon.alert { message = message, cooldown = "15ms" }
        end)
      end)]]
    local app, recording = t.workload {}, t.temp_dir() .. "/run.nettrace"
    local monitor = t.start_gcmon { "-p", app.pid, "--record", recording, "-e", code }
    app:wait_for_monitor()
    app:command("run induced 1")
    app:exit()
    local live = messages(monitor:wait().stderr)
    assert.is_true(#live > 3, monitor.stderr)
    assert.are.same(live, messages(t.gcmon { "--replay", recording, "-e", code }.stderr))
  end)

  it("has timers while the process is idle, no dump unless allowed, and no arguments", function()
    local code = [[
      gcmon.each_process(function(process)
        local ticks = 0
        gcmon.every("20ms", function()
          ticks = ticks + 1
          if ticks >= 3 and process.command_line then
            print(process.live, process.command_line)
            gcmon.dump(process)
            gcmon.exit(5)
          end
        end)
      end)]]
    local app = t.workload { arguments = { "--password=hunter2" } }
    local run = t.gcmon { "-p", app.pid, "-e", code }
    assert.are.equal(5, run.status, run.stderr)
    assert.matches("^true\t.*Workload", run.stdout)
    assert.does_not.match("hunter2", run.stdout)
    assert.matches("%-%-dump%-dir", run.stderr)
    assert.matches("hunter2", t.gcmon { "-p", app.pid, "--show-args", "-e", code }.stdout)
  end)
end)

describe("a script on a terminal", function()
  it("gets keys, sizes and colour, and its full screen is left at the end", function()
    local code = [[
      local function draw(word)
        local size = table.concat({ gcmon.terminal.size() }, "x")
        gcmon.terminal.draw { gcmon.style(word, "bold") .. " " .. size }
      end
      gcmon.on("attach", function() gcmon.terminal.full_screen(true) draw("ready") end)
      gcmon.on("resize", function() draw("resized") end)
      gcmon.on("key", function(key) if key == "q" then gcmon.exit(6) else draw(key) end end)]]
    local app, path = t.workload {}, t.temp_file("screen.lua", code)
    local terminal = t.terminal { t.executable, "-p", app.pid, path, columns = 80, rows = 24 }
    terminal:wait_for("ready 80x24")
    assert.matches("\27%[1mready", terminal:screen { colour = true })
    terminal:keys("Up")
    terminal:wait_for("up 80x24")
    terminal:resize(60, 20)
    terminal:wait_for("resized 60x20")
    terminal:keys("q")
    assert.are.equal(6, terminal:wait())
    assert.are.equal("0", terminal:variable("alternate_on"))
  end)
end)
