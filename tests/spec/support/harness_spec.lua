local t = require("support")

describe("the harness", function()
  it("gives a process its input, environment and folder, and keeps its output", function()
    local folder, input = t.temp_dir(), ("x"):rep(300000)
    local script = 'cat; echo "$A $PWD" >&2; exit 3'
    local run = t.run { "sh", "-c", script, stdin = input, env = { A = 1 }, cwd = folder }
    assert.are.same({ 3, input, "1 " .. folder .. "\n" }, { run.status, run.stdout, run.stderr })
  end)

  it("fails a wait that passes its deadline or can no longer end", function()
    local cat = t.start { "cat", stdin = "one 1\n" }
    assert.are.equal("1", cat:wait_for("one (%d)"))
    assert.error_matches(function()
      cat:wait_for("one", 0.05)
    end, "timed out")
    assert.are.equal(143, cat:signal("sigterm"):wait().status)
    assert.error_matches(function()
      cat:wait_for("two")
    end, 'no "two"')
  end)

  it("refuses JSON that is not strictly valid", function()
    assert.are.same({ { a = 1 }, { "b" } }, t.json_lines('{"a":1}\n["b"]\n'))
    for _, text in ipairs { "[NaN]\n", "[1,]\n", '["\27"]\n', '["\255"]\n', "1", "1\n\n" } do
      assert.has_error(function()
        t.json_lines(text)
      end)
    end
  end)

  it("types into a terminal and reads its screen", function()
    local script = [[read -r word; printf '\033[31m%s\033[0m\n' "got $word"; stty size; exit 4;]]
    local terminal = t.terminal { "sh", "-c", script, columns = 50, rows = 10 }
    terminal:keys("a", "Enter")
    assert.are.equal(4, terminal:wait())
    assert.matches("got a\n10 50\n", terminal:screen())
    assert.matches("\27%[31mgot a", terminal:screen { colour = true })
  end)

  local function run_spec(source)
    local spec = t.temp_file("inner_spec.lua", 'local t = require("support")\n' .. source)
    return t.run { "lua5.4", "/usr/bin/busted", "--output=TAP", spec, cwd = t.root }
  end

  it("skips the tests and hooks that need something absent", function()
    local run = run_spec([[
      describe("block", function()
        t.needs("no-such-program")
        setup(error)
        it("one", error)
      end)
      it("two", function() t.needs("no-such-program") error() end)
      it("three", function() t.needs("sh") end)
    ]])
    assert.are.equal(0, run.status, run:describe())
    assert.matches("ok 1 %- # SKIP .*ok 2 %- # SKIP .*ok 3 %- three", run.stdout)
  end)

  it("removes what a failed test left", function()
    local run = run_spec([[
      it("leaves things", function()
        print("left", t.start{ "sleep", 600 }.pid, t.temp_dir())
        error()
      end)
    ]])
    local pid, folder = run.stdout:match("left\t(%d+)\t(%S+)")
    assert.is_false(t.exists("/proc/" .. pid))
    assert.is_false(t.exists(folder))
  end)

  it("fails a test in which a sanitizer wrote a report", function()
    local run = run_spec([[
      it("ignores a crash", function()
        t.run{ "sh", "-c", 'echo heap-use-after-free >"${ASAN_OPTIONS##*log_path=}.$$"' }
      end)
    ]])
    assert.are.equal(1, run.status)
    assert.matches("heap%-use%-after%-free", run.stdout)
  end)
end)
