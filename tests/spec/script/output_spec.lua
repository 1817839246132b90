local script = require("support.script")

local GCS = {
  { pause_ms = 1.5, before_bytes = 9e6, after_bytes = 2e6, loh = { after_bytes = 7 } },
  { pause_ms = 80, gen = 2 },
}

local COLUMNS = [[
  local function freed(gc) return gc.after_bytes and (gc.before_bytes - gc.after_bytes) / 1e6 end
  gcmon.columns { "gen", "pause (ms)", "loh.after_bytes", { "freed MB", freed, format = "%.1f" } }
]]

local function cells(code, flags)
  local rows = {}
  for _, line in ipairs((script.lines(code, { records = GCS, flags = flags }))) do
    rows[#rows + 1] = line:find("^GC#") and line:gsub("%s", "") or nil
  end
  return rows
end

describe("columns", function()
  it("are names, field paths and functions, with - for what is unknown", function()
    assert.are.same({
      "GC#index|gen|pause(ms)|loh.after_bytes|freedMB|",
      "GC#1|0|1.50|7|7.0|",
      "GC#2|2|80.00|-|-|",
    }, cells(COLUMNS))
  end)

  it("follow --format", function()
    local csv = script.lines(COLUMNS, { records = GCS, flags = { "--format", "csv" } })
    assert.are.equal(3, #csv)
    assert.matches("loh.after_bytes,freed MB$", csv[1])
    assert.matches(",,$", csv[3])

    local _, run = script.lines(COLUMNS, { records = GCS, flags = { "--format", "json" } })
    local first, second = table.unpack(run:json())
    assert.are.same({ 7, 7 }, { first["loh.after_bytes"], first["freed MB"] })
    assert.is_nil(second["freed MB"])
  end)

  it("give way to --columns", function()
    assert.are.equal("GC#2|2|", cells(COLUMNS, { "--columns", "gen" })[3])
  end)

  it("suggest the right name for a misspelt one", function()
    assert.matches("pause %(ms%)", script.refusal('gcmon.columns { "pause (sm)" }'))
    assert.matches("loh.after_bytes", script.refusal('gcmon.columns { "loh.afterbytes" }'))
    assert.matches("format", script.refusal('gcmon.columns { { "x", "gen", fromat = "%d" } }'))
  end)

  it("keep text as text", function()
    local code = [[gcmon.columns { { "t", function() return "=1+1\27[2J\n" end } }]]
    assert.does_not.match("\27", script.run(code).output)
    assert.does_not.match(',"?=', script.run(code, { flags = { "--format", "csv" } }).output)
  end)

  it("show - where their function fails, and say so once", function()
    local run =
      script.run('gcmon.columns { { "x", function() error("boom") end } }', { records = GCS })
    assert.are.equal(1, run.status)
    assert.are.equal(2, select(2, run.output:gsub("%- |\n", "")))
    assert.matches("boom", run.stderr)
  end)
end)

describe("a filter", function()
  local COUNTER = 'gcmon.on("detach", function() print("GC#seen", seen) end)'

  it("makes a script print the usual rows", function()
    local rows = cells("gcmon.filter(function(gc) return gc.gen == 2 end)")
    assert.are.equal(2, #rows)
    assert.matches("^GC#2|NonConcurrentGC|2|80.00|", rows[2])
  end)

  it("hides rows and never GCs, as do -m and --where", function()
    local code = 'local seen = 0 gcmon.on("gc", function() seen = seen + 1 end) ' .. COUNTER
    code = code .. ' gcmon.columns { "gen" } '
    local expected = { "GC#index|gen|", "GC#2|2|", "GC#seen2" }
    assert.are.same(expected, cells(code .. "gcmon.filter(function(gc) return gc.gen > 0 end)"))
    assert.are.same(expected, cells(code, { "-m", 50 }))
    assert.are.same(expected, cells(code, { "--where", "gc.gen == 2" }))
  end)
end)

describe("a script's own output", function()
  local function printed(expression)
    return select(2, script.lines("gcmon.write(" .. expression .. ")")).output
  end

  it("goes to standard output, and a note to standard error", function()
    local _, run = script.lines('print(1, nil, "a") gcmon.write("b", 2) gcmon.note("aside")')
    assert.are.equal("1\tnil\ta\nb2", run.output)
    assert.matches("aside", run.stderr)
  end)

  it("can be JSON, with sorted keys and no NaN", function()
    assert.are.equal(
      '{"a":[1,2.5,"x\\n"],"b":true,"c":[]}',
      printed('gcmon.json { c = {}, b = true, a = { 1, 2.5, "x\\n" } }')
    )
    assert.are.equal("[null,null]", printed("gcmon.json { 0 / 0, math.huge }"))
    assert.are.equal('"\u{FFFD}"', printed('gcmon.json("\\255")'))
    assert.are.equal("9007199254740993", printed("gcmon.json(9007199254740993)"))
  end)

  it("refuses JSON of a function, or of a table that holds itself", function()
    assert.matches("function", script.refusal("gcmon.json { print }"))
    assert.matches("itself", script.refusal("local t = {} t.t = t gcmon.json(t)"))
  end)

  it("can be CSV, in which no text is a formula", function()
    assert.are.equal(
      'a,,"b,""c""",-1.5\r\n',
      printed([[gcmon.csv({ "a", nil, 'b,"c"', -1.5 }, 4)]])
    )
    assert.matches("^\"?'=1%+1", printed('gcmon.csv { "=1+1" }'))
  end)

  it("has helpers for foreign text", function()
    assert.are.equal("a b\u{FFFD}", printed([[gcmon.printable("a\nb\27")]]))
    assert.are.equal("5", printed('gcmon.width("é漢字")'))
    assert.are.equal("pause", printed('gcmon.nearest("puase", { "gen", "pause" })'))
  end)

  it("can follow the flags", function()
    local code =
      "local c = gcmon.config print(c.format, c.color, c.min_pause_ms == 5, gcmon.terminal.size())"
    assert.matches(
      "^json\tfalse\ttrue\t?n?i?l?$",
      script.lines(code, { flags = { "--format", "json", "-m", 5 } })[1]
    )
  end)
end)
