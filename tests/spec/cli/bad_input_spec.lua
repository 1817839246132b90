local cli = require("support.cli")
local t = require("support")

local trace = t.read(cli.TRACE)

local function replay(bytes, ...)
  return t.gcmon { "--replay", t.temp_file("in.nettrace", bytes), "--format", "json", ... }
end

describe("bad input", function()
  it("a PID that does not exist is named", function()
    cli.assert_refused(t.gcmon { "-p", 2147483647 }, 1, "2147483647")
  end)

  it("a process that is not .NET is named, and left alone", function()
    local sleeper = t.start { "sleep", 600 }
    cli.assert_refused(t.gcmon { "-p", sleeper.pid }, 1, tostring(sleeper.pid), ".NET")
    assert.is_true(sleeper:running())
  end)

  it("a trace that is missing, or a folder, is named", function()
    local folder = t.temp_dir()
    cli.assert_refused(t.gcmon { "--replay", folder .. "/none" }, 1, folder .. "/none")
    cli.assert_refused(t.gcmon { "--replay", folder }, 1, folder)
  end)

  it("an empty file is called empty", function()
    cli.assert_refused(replay(""), 1, "in.nettrace", "empty")
  end)

  it("a file that is no trace is named", function()
    cli.assert_refused(replay(("some text\n"):rep(100)), 1, "in.nettrace")
  end)

  it("a trace of a future version is refused for its version", function()
    local future = "Nettrace" .. string.pack("<I4I4I4", 0, 99, 0) .. ("\0"):rep(200)
    cli.assert_refused(replay(future), 1, "version", "99")
  end)

  it("a corrupt trace fails with one message", function()
    local at = assert(trace:find("EventBlock", 1, true)) + #"EventBlock" + 1
    cli.assert_refused(replay(trace:sub(1, at - 1) .. "\255\255\255\127" .. trace:sub(at + 4)), 1)
  end)

  it("a script that does not compile is named with its line", function()
    local script = t.temp_file("broken.lua", "local a = 1\nif then\n")
    cli.assert_refused(cli.replay { script }, 2, "broken.lua:2:")
  end)

  it("a script that is missing is named", function()
    cli.assert_refused(cli.replay { "./none.lua" }, 2, "none.lua")
  end)
end)

describe("a trace that is cut short", function()
  it("is an error without a whole header", function()
    for _, size in ipairs { 1, 8, 31, 40, 90 } do
      cli.assert_refused(replay(trace:sub(1, size)), 1, "in.nettrace")
    end
  end)

  it("gives its whole GCs, and one note with the offset", function()
    local columns = "--columns=index,gen,reason,pause_ms,after_bytes"
    local whole, most = cli.output(replay(trace, columns)), 0
    for size = 200, #trace - 1, #trace // 40 do
      local run = replay(trace:sub(1, size), columns)
      assert.are.equal(whole:sub(1, #run.stdout), cli.output(run))
      assert.is_true(#run.stdout >= most)
      most = #run.stdout
      local _, notes = run.stderr:gsub("cut short[^\n]*%d", "")
      assert.are.equal(1, notes, run.stderr)
    end
    assert.is_true(most > #whole / 2)
  end)
end)
