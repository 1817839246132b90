local cli = require("support.cli")
local t = require("support")

local function sample(name)
  return ("%s/tests/fixtures/configs/%s.yaml"):format(t.root, name)
end

local function with_config(text, ...)
  return cli.replay { "-c", t.temp_file("my.yaml", text), ... }
end

local function count_rows(text)
  return select(2, text:gsub("\nGC# +%d", ""))
end

describe("the YAML file", function()
  it("works as realmon generates it", function()
    local titles = cli.titles(cli.output(cli.replay { "--configPath", sample("generated") }))
    assert.are.same(
      { "gen", "peak/after", "gen2 survival rate" },
      { titles[1], table.unpack(titles, 3) }
    )
    assert.matches("^pause", titles[2])
  end)

  it("works as saved on Windows, with its minimum pause", function()
    local rows = cli.output(cli.replay { "-c", sample("saved-on-windows") })
    local columns = "type,gen,pause (ms),gen0 alloc (mb),LOH size (mb)"
    assert.are.equal(cli.output(cli.replay { "--columns", columns, "-m", "0.5" }), rows)
    assert.is_true(count_rows(rows) < count_rows(cli.output(cli.replay {})))
  end)

  it("keeps a theme's colours out of a pipe", function()
    local rows = cli.output(cli.replay { "-c", sample("themed") })
    assert.are.same({ "type", "gen", "pause (ms)", "reason" }, cli.titles(rows))
    assert.not_matches("\27", rows)
  end)

  local clean = "columns:\n- gen\n- LOH size (mb)\n"
  for name, text in pairs {
    ["CRLF and a byte order mark"] = "\239\187\191" .. clean:gsub("\n", "\r\n"),
    ["UTF-16"] = "\255\254" .. clean:gsub(".", "%0\0"),
    ["other letter case"] = clean:upper(),
    ["stray spaces"] = 'columns :  \n  -   gen \n\n  - " LOH  size (mb) "\n  -\n  - " "\n',
    ["no-break spaces in a name"] = (clean:gsub("H s", "H\u{A0}s")),
    ["document markers"] = "---\n" .. clean .. "---\n",
    ["an alias"] = "available_columns: &all [gen, LOH size (mb)]\ncolumns: *all\n",
    ["null sections"] = clean .. "theme: ~\nstats_mode: null\ndisplay_conditions: {}\n",
  } do
    it("gives the same table with " .. name, function()
      assert.are.equal(cli.output(with_config(clean)), cli.output(with_config(text)))
    end)
  end

  it("prints the heap stats on its timer", function()
    assert.not_matches("Heap Stats", cli.output(with_config("stats_mode: {timer: 5m}")))
    assert.matches("Heap Stats as of", cli.output(with_config("stats_mode: {Timer: 10MS}")))
  end)

  it("may be empty", function()
    assert.are.equal(cli.output(cli.replay {}), cli.output(with_config("# nothing\n")))
  end)

  it("gives way to flags", function()
    local text = "columns: [gen]\ndisplay_conditions: {min gc duration (msec): 1000}"
    assert.are.equal(0, count_rows(cli.output(with_config(text))))
    local flags = { "-m", "0", "--columns", "reason" }
    assert.are.equal(
      cli.output(cli.replay(flags)),
      cli.output(with_config(text, table.unpack(flags)))
    )
  end)

  it("shapes tables only, when it is the saved default", function()
    local env = { XDG_CONFIG_HOME = t.temp_dir() }
    local text = "columns: [gen]\ndisplay_conditions: {min gc duration (msec): 0.5}"
    t.write(env.XDG_CONFIG_HOME .. "/gcmon-lua/config.yaml", text)
    assert.are.same({ "gen" }, cli.titles(cli.output(cli.replay { env = env })))
    for _, format in ipairs { "--format=json", "--format=csv" } do
      assert.are.equal(cli.output(cli.replay { format }), cli.replay { format, env = env }.stdout)
    end
  end)
end)

describe("a wrong YAML file", function()
  for name, case in pairs {
    ["key"] = { "# a\ncolums:\n- gen\n", ":2:", "'columns'" },
    ["inner key"] = { "stats_mode:\n  timr: 5s\n", ":2:", "'timer'" },
    ["unindented key"] = { "stats_mode:\ntimer: 5s\n", ":2:", "under 'stats_mode'" },
    ["column"] = { "columns:\n- gen\n- LOH sise (mb)\n", ":3:", "LOH size (mb)" },
    ["available column"] = { "available_columns:\n- resaon\n", ":2:", "reason" },
    ["colour"] = { "theme:\n\n  gen0_row_color: skyblu1\n", ":3:", "skyblue1" },
    ["theme key"] = { "theme:\n  gen0_row_colour: red\n", ":2:", "gen0_row_color" },
    ["unquoted colour"] = { "theme:\n  gen0_row_color: #ff0000\n", ":2:", '"#ff0000"' },
    ["timer"] = { "stats_mode:\n  timer: 20x\n", ":2:", "20x" },
    ["minimum pause"] = { "display_conditions:\n  min gc duration (msec): 0,5\n", ":2:", "0,5" },
    ["repeated key"] = { "columns: [gen]\nColumns: [type]\n", ":2:", "twice" },
    ["list"] = { "columns: gen, type\n", ":1:", "'- '" },
    ["tab"] = { "columns:\n\t- gen\n", ":2:", "spaces" },
    ["no-break space"] = { "theme:\n  a:\u{A0}b\n  c: d\n", ":3:", "no-break" },
    ["fence"] = { "```yaml\ncolumns: [gen]\n```\n", ":1:", "Markdown" },
    ["syntax"] = { "columns: [gen\ntheme: x\n", ":2:", "YAML" },
    ["encoding"] = { "columns:\n- gen # g\233n\233ration\n", ":2:", "UTF-8" },
    ["second document"] = { "columns: [gen]\n---\ncolumns: [type]\n", ":3:", "---" },
    ["depth"] = { ("["):rep(200000), ":1:", "deep" },
    ["length of list"] = { "columns: [" .. ("gen,"):rep(50000) .. "]", ":1:", "limit" },
    ["size"] = { ("#"):rep(300000), "", "256 KiB" },
  } do
    it("is refused for its " .. name .. ", with the place and the cure", function()
      cli.assert_refused(with_config(case[1]), 2, "my.yaml" .. case[2], case[3])
    end)
  end

  it("is refused if missing or endless", function()
    cli.assert_refused(cli.replay { "-c", "/nonexistent.yaml" }, 2, "/nonexistent.yaml")
    cli.assert_refused(cli.replay { "-c", "/dev/zero" }, 2, "limit")
  end)
end)
