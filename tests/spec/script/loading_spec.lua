local t = require("support")
local testing = require("gcmon.testing")

local folder

before_each(function()
  folder = t.temp_dir()
end)

local function run(name, env)
  return testing.run { name, records = { {} }, cwd = folder, env = env }
end

describe("a script's file", function()
  it("may have a byte order mark, CRLF and a #! line, and keeps its line numbers", function()
    local code =
      "\r\nprint([[a\r\nb]], (require('mod')))\r\ngcmon.on('gc', function() error('here') end)\r\n"
    t.write(folder .. "/mod.lua", "\u{FEFF}return 5\r\n")
    for _, start in ipairs { "", "\u{FEFF}", "#!/usr/bin/env gcmon-lua", "\u{FEFF}#!/x" } do
      t.write(folder .. "/saved.lua", start .. code)
      local result = run("saved.lua")
      assert.are.equal("a\nb\t5\n", result.output, result.stderr)
      assert.matches("saved.lua:4: here", result.stderr)
    end
  end)

  it("is named as UTF-16 if it was saved so", function()
    t.write(folder .. "/wide.lua", "\255\254" .. ("print(1)\r\n"):gsub(".", "%0\0"))
    local result = run("wide.lua")
    assert.is_true(result.output == "1\n" or result.stderr:find("UTF%-16") ~= nil, result.stderr)
  end)

  it("is refused with its line if it does not compile", function()
    t.write(folder .. "/broken.lua", "print(1)\nif then\n")
    local result = run("broken.lua")
    assert.are.equal(2, result.status)
    assert.matches("broken.lua:2:", result.stderr)
  end)

  it("is refused if it is bytecode", function()
    t.write(folder .. "/compiled.lua", string.dump(load("print(1)")))
    local result = run("compiled.lua")
    assert.are.same({ 2, "" }, { result.status, result.output })
  end)
end)

describe("a recipe's name", function()
  it("is looked for among the bundled ones, on GCMON_PATH, then in the user's folder", function()
    t.write(folder .. "/second/one.lua", 'print("second")')
    t.write(folder .. "/first/one.lua", 'print("first")')
    t.write(folder .. "/first/stacks.lua", 'print("impostor")')
    t.write(folder .. "/config/gcmon-lua/scripts/one.lua", 'print("user")')
    t.write(folder .. "/config/gcmon-lua/scripts/two.lua", 'print("user")')
    local env = { GCMON_PATH = "missing::first:second", XDG_CONFIG_HOME = folder .. "/config" }
    assert.are.equal("first\n", run("one", env).output)
    assert.are.equal("user\n", run("two", env).output)
    assert.are.equal("", run("stacks", env).output)
  end)

  it("is not looked for in the working directory", function()
    t.write(folder .. "/here.lua", 'print("here")')
    local result = run("here", { GCMON_PATH = ":" })
    assert.are.same({ 2, "" }, { result.status, result.output })
  end)

  it("gets a suggestion when misspelt", function()
    assert.matches("allocations", run("alocations").stderr)
  end)

  it("is listed with its summary, shown and checked", function()
    local source =
      'gcmon.recipe { summary = "Ours" }\ngcmon.on("gc", function(gc) return gc.gne end)\n'
    t.write(folder .. "/ours.lua", source)
    t.write(folder .. "/broken.lua", "if then")
    local env = { GCMON_PATH = folder }
    assert.matches("ours%s+Ours", t.gcmon { "--list-scripts", env = env }.stdout)
    assert.are.equal(source, t.gcmon { "--show", "ours", env = env }.stdout)
    local check = t.gcmon { "--check", "ours", env = env }
    assert.are.equal(1, check.status)
    assert.matches("ours.lua:2:.*gen", check.stderr)
  end)
end)

describe("require", function()
  it("loads a module beside the script once, in the script's sandbox", function()
    t.write(folder .. "/team/lib/count.lua", 'print("loading", pcall(function() return io end))')
    t.write(folder .. "/team/main.lua", 'print(require("lib.count") == require("lib.count"))')
    local result = run("team/main.lua")
    assert.matches("^loading\tfalse[^\n]*\ntrue\n$", result.output)
  end)

  it("reaches nothing outside the script's folder", function()
    t.write(folder .. "/secret.lua", 'print("leaked")')
    local names = { "../secret", "...secret", folder .. "/secret", "secret", "secret.lua\0" }
    for _, name in ipairs(names) do
      t.write(folder .. "/team/main.lua", ("require(%q)"):format(name))
      local result = run("team/main.lua")
      assert.are.same({ 2, "" }, { result.status, result.output }, name)
    end
  end)

  it("does not give the host's private modules, or the standard library", function()
    for _, name in ipairs { "gcmon.native", "io", "debug", "package", "cjson" } do
      t.write(folder .. "/main.lua", ("require(%q)"):format(name))
      assert.are.equal(2, run("main.lua").status, name)
    end
  end)

  it("names the line of an error in a module, and a cycle of modules", function()
    t.write(folder .. "/bad.lua", "\nerror('oops')")
    t.write(folder .. "/main.lua", 'require("bad")')
    assert.matches("bad.lua:2: oops", run("main.lua").stderr)
    t.write(folder .. "/bad.lua", 'require("bad")')
    local result = run("main.lua")
    assert.are.equal(2, result.status)
    assert.is_true(#result.stderr < 2000, result.stderr)
  end)
end)
