local script = require("support.script")
local t = require("support")
local testing = require("gcmon.testing")

local BYSTANDER = 'gcmon.on("gc", function(gc) print("saw " .. gc.index) end)'

-- Runs `body` for each GC, of two unless given, beside a script that is well.
local function beside_another(body, gcs)
  local faulty = t.temp_file("faulty.lua", 'gcmon.on("gc", function(gc)\n' .. body .. "\nend)")
  return testing.run { faulty, code = BYSTANDER, records = { { times = gcs or 2 } } }
end

local function assert_stopped(run, reason, gcs)
  assert.are.equal(gcs or 2, #run.lines)
  assert.are.equal(1, run.status)
  assert.are.equal(1, #run.alerts, run.stderr)
  assert.matches("faulty.lua", run.alerts[1].message)
  assert.matches(reason, run.alerts[1].message)
end

describe("an error in a handler", function()
  it("names its file and line once, raises an alert, and lets monitoring go on", function()
    local run = beside_another('print("tried") error("boom")')
    assert.are.same({ "tried", "saw 1", "tried", "saw 2" }, run.lines)
    assert.are.equal(1, run.status)
    assert.are.equal(1, #run.alerts)
    assert.matches("faulty.lua:2: boom", run.alerts[1].message)
  end)

  it("does not keep the script's other handlers from their turn", function()
    local run = script.run('gcmon.on("gc", error) ' .. BYSTANDER)
    assert.are.same({ "saw 1" }, run.lines)
  end)

  it("names the script's line when it arises inside the API", function()
    for _, body in ipairs {
      'gcmon.format.size("big")',
      'gcmon.window("1m"):add("one")',
      'gcmon.after("soon", print)',
      "error({})",
      'error("bare", 0)',
    } do
      assert.matches("faulty.lua:2", beside_another(body).stderr)
    end
  end)

  it("does not flood standard error when each message is new", function()
    local run =
      script.run('gcmon.on("gc", function(gc) error(gc.index .. "!") end)', { { times = 5000 } })
    assert.are.equal(1, run.status)
    assert.is_true(#t.lines(run.stderr) < 500)
  end)

  it("may be a stack overflow", function()
    local run = beside_another("local function deeper() return 1 + deeper() end deeper()")
    assert.are.same({ "saw 1", "saw 2" }, run.lines)
    assert.are.equal(1, run.status)
  end)
end)

describe("the sandbox", function()
  local FORBIDDEN = {
    "io.open",
    "os.execute",
    "os.getenv",
    "os.remove",
    "os.rename",
    "os.tmpname",
    "os.exit",
    "os.setlocale",
    "debug.sethook",
    "package.loadlib",
    "dofile",
    "loadfile",
    "string.dump",
  }

  local function reachable(flags)
    local checks = {}
    for i, name in ipairs(FORBIDDEN) do
      checks[i] = ("if pcall(function() return assert(%s) end) then print(%q) end"):format(
        name,
        name
      )
    end
    return (script.lines(table.concat(checks, "\n"), { flags = flags }))
  end

  it("gives no files, processes, environment or bytecode, unless --trust", function()
    assert.are.same({}, reachable())
    assert.are.same(FORBIDDEN, reachable { "--trust" })
  end)

  it("says that --trust is the way to them", function()
    assert.matches("%-%-trust", script.refusal('io.open("x")'))
    assert.matches("%-%-trust", script.refusal('os.getenv("HOME")'))
  end)

  it("gives strings, tables, maths, UTF-8, coroutines and the date", function()
    local code = [[print(("a"):rep(2), table.unpack { 1 }, math.abs(-1), utf8.len("é"),
      coroutine.wrap(coroutine.yield)(4), os.date("!%Y", 0), os.time() > os.clock())]]
    assert.are.same({ "aa\t1\t1\t1\t4\t1970\ttrue" }, (script.lines(code)))
  end)

  it("loads no bytecode from a string", function()
    local code = ("print(pcall(function() assert(load(%q)) end))"):format(string.dump(load("")))
    assert.matches("^false", script.lines(code)[1])
  end)

  it("keeps scripts apart", function()
    local meddler = t.temp_file("meddler.lua", 'string.upper = nil rawset(_G, "shared", 1)')
    local code = 'print(("a"):upper(), rawget(_G, "shared"))'
    assert.are.same({ "A\tnil" }, testing.run { meddler, code = code, records = {} }.lines)
  end)
end)

describe("an endless loop", function()
  local SPIN = "local function spin() while true do end end "

  for place, body in pairs {
    ["a handler"] = "while true do end",
    pcall = "while true do pcall(spin) end",
    ["xpcall's handler"] = "while true do xpcall(spin, spin) end",
    coroutines = "while true do coroutine.resume(coroutine.create(spin)) end",
    ["a __close metamethod"] = "local _ <close> = setmetatable({}, { __close = spin }) spin()",
  } do
    it("in " .. place .. " ends that script alone", function()
      assert_stopped(beside_another(SPIN .. body), "CPU")
    end)
  end

  it("in a __gc or an error's __tostring does not hang the run", function()
    for _, body in ipairs {
      "setmetatable({}, { __gc = spin })",
      "error(setmetatable({}, { __tostring = spin }))",
    } do
      local run = beside_another(SPIN .. body)
      assert.are.same({ "saw 1", "saw 2" }, run.lines)
      assert.are.equal(1, run.status)
    end
  end)

  it("at the top level refuses the script", function()
    assert.matches("CPU", script.refusal("while true do end"))
  end)
end)

-- Memory grows over many GCs, so that no call comes near the limit on CPU time.
describe("runaway memory", function()
  local GROW = 'all = all or {} local function grow() all[#all + 1] = ("x"):rep(1e3):rep(8e3) end '

  for place, body in pairs {
    ["in steps"] = "grow()",
    ["inside pcall"] = "pcall(grow)",
    ["at once"] = 'local _ = ("x"):rep(1 << 30)',
  } do
    it(place .. " ends that script alone", function()
      assert_stopped(beside_another(GROW .. body, 40), "memory", 40)
    end)
  end

  it("is not mistaken for garbage beside a large heap", function()
    local code = [[
      local kept, piece = {}, ("x"):rep(1000)
      gcmon.on("gc", function(gc) kept[math.min(gc.index, 25)] = piece:rep(8000) end)
      gcmon.on("finish", function() print(#kept) end)]]
    assert.are.same({ "25" }, (script.lines(code, { { times = 60 } })))
  end)

  it("ends the run with status 1 when no script is left", function()
    local run = script.run('gcmon.on("gc", function() local _ = ("x"):rep(1 << 30) end)')
    assert.are.equal(1, run.status)
  end)
end)

describe("a pattern that backtracks for ever", function()
  it("names its script, ends the run and frees the target", function()
    local app = t.workload {}
    local code = 'gcmon.on("gc", function() (("a"):rep(200)):find(("a*"):rep(30) .. "b") end)'
    local monitor = t.start_gcmon { "-p", app.pid, t.temp_file("stuck.lua", code) }
    app:wait_for_monitor()
    app:collect(1)
    assert.are.equal(1, monitor:wait().status)
    assert.matches("stuck.lua", monitor.stderr)

    t.wait_until("the session to end", function()
      app:collect(1)
      local sockets = t.read(("/proc/%d/net/unix"):format(app.pid))
      return not sockets:find(" 03 +%d+ " .. app:socket():gsub("%p", "%%%0"))
    end)
    assert.are.equal(0, app:exit())
  end)
end)
