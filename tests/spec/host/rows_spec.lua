local t = require("support")

describe("two scripts that print rows", function()
  local function run(format)
    local trace = t.trace("net10-server-loh")
    return t.gcmon { "--replay", trace, "--format", format, "default", "-e", "gcmon.columns{'gen'}" }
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
