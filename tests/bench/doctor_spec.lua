-- The rules that take minutes, gigabytes or a quiet machine to provoke, at their defaults.
-- Run it with: tools/build && lua5.4 "$(command -v busted)" tests/bench/doctor_spec.lua
local examining = require("support.examining")
local t = require("support")

local TIMEOUT_SECONDS = 500

-- Those that take five minutes run at the same time.
it("doctor finds slow growth, and nothing in a healthy service", function()
  local patients = {
    { run = "leak 80000", expected = "managed-leak", env = { DOTNET_GCgen0size = "8000000" } },
    { run = "leak-handles 80000", expected = "handle-growth" },
    { run = "healthy 335", env = { DOTNET_GCgen0size = "1000000" } },
    { run = "healthy 335", server = true },
    {
      run = "healthy 335",
      server = true,
      env = { DOTNET_GCDynamicAdaptationMode = 0, DOTNET_GCgen0size = "800000" },
    },
  }
  for _, patient in ipairs(patients) do
    patient.app =
      t.workload { server = patient.server, env = patient.env, timeout = TIMEOUT_SECONDS }
    patient.monitor = examining.start(patient.app)
    patient.app:write("run " .. patient.run .. "\n")
  end
  for _, patient in ipairs(patients) do
    local findings = examining.finish(patient.app, patient.monitor)
    if patient.expected then
      assert.is_table(findings[patient.expected], patient.monitor.stdout)
    else
      assert.are.same({}, findings)
    end
  end
end)

describe("doctor, at its defaults, finds", function()
  for id, illness in pairs {
    ["time-paused"] = { run = "churn-for 35" },
    ["long-pause"] = { run = "compact-millions 30" },
    ["mostly-full-blocking"] = { run = "large-arrays 100", env = { DOTNET_gcConcurrent = 0 } },
    ["gen2-fragmentation"] = { run = "holes-in-gen2 300" },
    ["heap-imbalance"] = {
      run = "one-long-list 10000",
      server = true,
      env = { DOTNET_GCDynamicAdaptationMode = 0 },
    },
    ["heap-count-flapping"] = { run = "spells 12", server = true },
  } do
    it(id, function()
      illness.timeout = TIMEOUT_SECONDS
      examining.expect(id, illness)
    end)
  end
end)
