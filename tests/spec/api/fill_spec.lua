local testing = require("gcmon.testing")

local function fill(arguments)
  return testing.run { code = "print(gcmon.fill(" .. arguments .. "))", records = {} }
end

describe("gcmon.fill", function()
  it("writes integers, text and decimals", function()
    local run = fill([["%d %d %s %.3f %.0f 5%%", -7, 2.0, "a%d", 1 / 8, 2.6]])
    assert.are.same({ "-7 2 a%d 0.125 3 5%" }, run.lines)
  end)

  it("leaves the place of an unknown value empty", function()
    assert.are.same({ "[][][][]" }, fill([["[%d][%s][%.1f][%d]", nil, nil, 0 / 0, 1 / 0]]).lines)
  end)

  for arguments, problem in pairs {
    ['"%x", 1'] = "takes only %d",
    ['"%"'] = "takes only %d",
    ['"%.", 1'] = "takes only %d",
    ['"%d %d", 1'] = "fewer values",
    ['"%d", 1.5'] = "no integer representation",
    ['"%s%s%s%s", ("x"):rep(7e7), "", "", ""'] = "at most 64 MB",
  } do
    it("refuses " .. arguments, function()
      assert.matches(problem, fill(arguments).stderr, 1, true)
    end)
  end
end)
