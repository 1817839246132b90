local run_well = require("support.run_well")
local t = require("support")

local RECORDS = {
  { "attach", name = "Api", pid = 7 },
  {
    "allocation",
    type = "System.Byte[]",
    size_bytes = 600000,
    stack = { "Invoice.Render", "Main" },
  },
  {
    "allocation",
    type = "=Odd;Type",
    stack = { "System.String.Concat", "Log.Write", "Main" },
    times = 3,
  },
  { "allocation", at = "2s", heap = "pinned" },
}

local function allocations(setup)
  setup[1], setup.records = "allocations", not setup.trace and (setup.records or RECORDS) or nil
  return run_well(setup)
end

local function report_of(setup)
  setup.flags = { "--format", "json" }
  return table.unpack(allocations(setup):json())
end

local function folded_bytes(lines)
  local sum = 0
  for _, line in ipairs(lines) do
    sum = sum + tonumber(line:match("^%S.* (%d+)$"))
  end
  return sum
end

describe("allocations", function()
  it("ranks types, and the application's own call sites", function()
    assert.are.same({
      "Api (pid 7) allocated about 1.00 MB in 2.00 s: 300 kB small, 600 kB large, 100 kB pinned",
      "",
      "   Bytes  Share  Samples  Heap   Type",
      "  600 kB  60.0%        1  large  System.Byte[]",
      "  300 kB  30.0%        3  small  =Odd;Type",
      "  100 kB  10.0%                  others",
      "",
      "   Bytes  Share  Samples  Heap   Call site",
      "  600 kB  60.0%        1  large  Invoice.Render",
      "  300 kB  30.0%        3  small  Log.Write",
      "  100 kB  10.0%                  others",
      "",
    }, allocations { options = { top = 2 } }.lines)
  end)

  it("writes JSON", function()
    local report = report_of {}
    assert.are.same({ 1000000, 600000, 5 }, { report.bytes, report.large_bytes, report.samples })
    local expected = {
      name = "Log.Write",
      heap = "small",
      bytes = 300000,
      percent = 30,
      samples = 3,
      exact = true,
    }
    assert.are.same(expected, report.sites[2])
    assert.is_nil(report_of { options = { sites = false } }.sites)
  end)

  it("writes CSV, in which a type stays text", function()
    local lines = allocations { flags = { "--format", "csv" } }.lines
    assert.are.equal("pid,process,by,name,heap,bytes,percent,samples,exact", lines[1])
    assert.matches('^7,Api,type,"?\'=Odd;Type"?,small,300000,30', lines[3])
    assert.are.equal(7, #lines)
  end)

  it("prints folded stacks, outermost first, down to the type", function()
    assert.are.same({
      "Main;Invoice.Render;System.Byte[] 600000",
      "Main;Log.Write;System.String.Concat;=Odd,Type 300000",
      "(unknown) 100000",
    }, allocations { options = { folded = true } }.lines)
  end)

  it("keeps processes apart", function()
    local records = {
      { "allocation", process = "A", type = "T" },
      { "allocation", process = "B", type = "T", times = 2 },
    }
    local first, second = report_of { records = records }
    assert.are.same({ 100000, 200000 }, { first.types[1].bytes, second.types[1].bytes })
  end)

  it("keeps the heaviest and the total among endless types, and says that it thinned", function()
    local records = { { "allocation", type = "Heavy", times = 100 } }
    for i = 2, 5500 do
      records[i] = { "allocation", type = "Type" .. i }
    end
    local heaviest = report_of { records = records }.types[1]
    assert.are.same({ "Heavy", 1e7, false }, { heaviest.name, heaviest.bytes, heaviest.exact })
    local folded = allocations { records = records, options = { folded = true } }.lines
    assert.is_true(#folded <= 5001)
    assert.are.equal(5599 * 100000, folded_bytes(folded))
  end)

  it("says at least after a loss, and says when it has nothing", function()
    local records = { { "allocation" }, { "lost", events = 5 } }
    assert.matches("allocated at least", allocations { records = records }.output)
    local run = allocations { trace = t.trace("net10-server-loh") }
    assert.are.equal("", run.output)
    assert.matches("no allocation was sampled", run.stderr)
  end)

  it("names the code of a verbose trace, and folds the same bytes", function()
    local trace = t.trace("net8-workstation-verbose")
    local report = report_of { trace = trace }
    assert.are.same({ "System.Byte[]", "Order" }, { report.types[1].name, report.types[2].name })
    assert.are.equal("Workload.Induced", report.sites[1].name)
    local folded = allocations { trace = trace, options = { folded = true } }.lines
    assert.are.equal(report.bytes, folded_bytes(folded))
  end)

  for _, runtime in ipairs { "6", "8", "10" } do
    it("is within 10% of the large bytes that .NET " .. runtime .. " counted, live", function()
      local app = t.workload { runtime = runtime }
      local monitor = t.start_gcmon { "-p", app.pid, "allocations", "--format", "json" }
      local before = app:wait_for_monitor()
      local counted = app:command("run loh 1").loh_allocated_bytes - before.loh_allocated_bytes
      app:exit()
      assert.are.equal(0, monitor:wait().status, monitor.stderr)
      local report = t.json(monitor.stdout)
      assert.is_near(counted, report.large_bytes, counted / 10)
      assert.matches("RenderInvoice", report.sites[1].name)
    end)
  end
end)
