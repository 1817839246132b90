local script = require("support.script")
local t = require("support")
local testing = require("gcmon.testing")

local EVERY_TYPE = [[
local options = gcmon.recipe {
  api = 1,
  summary = "Every type of option",
  description = "It prints them.",
  options = {
    ratio = { default = 1.5, help = "A number" },
    count = { type = "integer", default = 3, help = "An integer" },
    loud = { default = false, help = "A switch" },
    label = { default = "none", help = "A text" },
    mode = { default = "fast", choices = { "fast", "slow" }, help = "A choice" },
    period = { type = "time", default = "5m", help = "A time" },
    limit = { type = "size", default = "100MB", help = "A size" },
    extra = { type = "number", help = "Unset" },
  },
}
print(gcmon.json(options))
]]

local function options_from(given)
  return select(2, script.lines(EVERY_TYPE, { options = given })):json()[1]
end

describe("a recipe's options", function()
  it("have their defaults", function()
    local expected = {
      ratio = 1.5,
      count = 3,
      loud = false,
      label = "none",
      mode = "fast",
      period = 3e5,
      limit = 1e8,
    }
    assert.are.same(expected, options_from {})
  end)

  it("are set by name=value", function()
    local options = options_from {
      ratio = "2e3",
      count = 12,
      loud = true,
      label = "a=b 'c'",
      mode = "slow",
      period = "1.5s",
      limit = "2GB",
      extra = -1,
    }
    assert.are.same({
      ratio = 2000,
      count = 12,
      loud = true,
      label = "a=b 'c'",
      mode = "slow",
      period = 1500,
      limit = 2e9,
      extra = -1,
    }, options)
  end)

  it("are read as people type them", function()
    local options = options_from { loud = "True", mode = "SLOW", period = "2 S", limit = "1.5 mb" }
    assert.are.same({ true, "slow" }, { options.loud, options.mode })
    assert.are.same({ 2000, 1.5e6 }, { options.period, options.limit })
  end)

  it("refuse a wrong value, and name it and its option", function()
    for name, value in pairs {
      ratio = "lots",
      count = "1.5",
      loud = "maybe",
      mode = "slw",
      period = "5 parsecs",
      limit = "-3MB",
      extra = "1e999",
    } do
      local problem = script.refusal(EVERY_TYPE, { options = { [name] = value } })
      assert.matches(name, problem, 1, true)
      assert.matches(value, problem, 1, true)
    end
  end)

  it("suggest the right name, on the command line and in the script", function()
    assert.matches("period", script.refusal(EVERY_TYPE, { options = { perod = "1s" } }))
    assert.matches("period", script.refusal(EVERY_TYPE .. "print(options.perod)"))
    assert.are.equal("nil", script.lines(EVERY_TYPE .. "print(options.extra)")[2])
  end)

  it("are refused by a script that has none", function()
    assert.matches("limit", script.refusal("print(1)", { options = { limit = 5 } }))
  end)

  it("may be required", function()
    local code = 'gcmon.recipe { options = { url = { required = true, help = "Where" } } }'
    assert.matches("url", script.refusal(code))
    script.lines(code, { options = { url = "x" } })
  end)

  it("make its help, which runs nothing past the header", function()
    local path = t.temp_file("typed.lua", EVERY_TYPE .. 'error("ran on")')
    local run = t.gcmon { "--help", path }
    assert.are.equal(0, run.status, run.stderr)
    for _, text in ipairs {
      "Every type",
      "It prints them",
      "period",
      "A time",
      "5m",
      "100MB",
      "slow",
    } do
      assert.matches(text, run.stdout, 1, true)
    end
  end)

  it("belong to the script before them", function()
    local path = t.temp_file("typed.lua", EVERY_TYPE)
    local run = testing.run { path, "count=1", path, "count=2", records = {} }
    assert.are.same({ 1, 2 }, { run:json()[1].count, run:json()[2].count })
  end)
end)

describe("a recipe's header", function()
  it("refuses an api from the future, before anything else in it", function()
    assert.matches("upgrade", script.refusal("gcmon.recipe { api = 99, hologram = true }"))
  end)

  it("suggests the right word for a misspelt one", function()
    assert.matches("summary", script.refusal('gcmon.recipe { sumary = "x" }'))
    assert.matches("default", script.refusal("gcmon.recipe { options = { a = { defualt = 1 } } }"))
    assert.matches("stacks", script.refusal('gcmon.recipe { detail = { "stack" } }'))
    local code = 'gcmon.recipe { options = { a = { type = "tme", help = "A" } } }'
    assert.matches("time", script.refusal(code))
  end)
end)

describe("a file option", function()
  local WRITER = [[
    local options = gcmon.recipe { options = { file = { type = "file", default = "out.txt" } } }
    gcmon.on("gc", function(gc) options.file:write("GC ", gc.index, "\n") end)
  ]]
  local folder

  before_each(function()
    folder = t.temp_dir()
  end)

  it("replaces the path that the user typed", function()
    t.write(folder .. "/typed", "old")
    script.lines(WRITER, { cwd = folder, options = { file = "typed" } })
    assert.are.equal("GC 1\n", t.read(folder .. "/typed"))
    assert.are.same({ "typed" }, t.list(folder))
  end)

  it("never replaces a file under its default name", function()
    t.write(folder .. "/out.txt", "old")
    script.lines(WRITER, { cwd = folder })
    assert.are.equal("old", t.read(folder .. "/out.txt"))
    assert.are.equal("GC 1\n", t.read(folder .. "/out-2.txt"))
  end)

  it("leaves the old file whole when finish fails, or nothing was written", function()
    t.write(folder .. "/typed", "old")
    local setup = { cwd = folder, options = { file = "typed" } }
    assert.are.equal(1, script.run(WRITER .. 'gcmon.on("finish", error)', setup).status)
    setup.records = {}
    script.lines(WRITER, setup)
    assert.are.equal("old", t.read(folder .. "/typed"))
    assert.are.same({ "typed" }, t.list(folder))
  end)

  it("reads only a path that the user typed", function()
    t.write(folder .. "/out.txt", "secret")
    local code = WRITER .. "print(options.file:read())"
    assert.are.same(
      { "secret" },
      (script.lines(code, { cwd = folder, options = { file = "out.txt" } }))
    )
    assert.does_not.match("secret", script.run(code, { cwd = folder }).output)
  end)

  it("has a default that is a plain name", function()
    for _, default in ipairs { "../out.txt", folder .. "/out.txt", ".profile" } do
      script.refusal(WRITER:gsub("out%.txt", default), { cwd = folder })
    end
    assert.are.same({}, t.list(folder))
  end)

  it("cannot be pointed elsewhere by the script", function()
    script.run(WRITER .. 'pcall(function() options.file.path = "other" end)', { cwd = folder })
    assert.are.same({ "out.txt" }, t.list(folder))
  end)

  it("fails the run when the file cannot be written", function()
    local run = script.run(WRITER, { options = { file = folder .. "/missing/out" } })
    assert.are_not.equal(0, run.status)
    assert.matches("missing/out", run.stderr)
  end)
end)
