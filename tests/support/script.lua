-- Short ways to run a script's text in the real host.
local testing = require("gcmon.testing")

local script = {}

---@param code string
---@param setup? table As for testing.run. Its items are the records; one GC unless it has any.
---@return gcmon.testing.Run
function script.run(code, setup)
  local full = { code = code }
  for key, value in pairs(setup or {}) do
    full[key] = not math.type(key) and value or nil
  end
  if not full.trace and not full.records then
    full.records = setup and setup[1] and table.move(setup, 1, #setup, 1, {}) or { {} }
  end
  return testing.run(full)
end

--- The same, for a run that must end well.
---@return string[] lines Of its output.
---@return gcmon.testing.Run run
function script.lines(code, setup)
  local run = script.run(code, setup)
  if run.status ~= 0 then
    error(("status %d:\n%s%s"):format(run.status, run.output, run.stderr), 2)
  end
  return run.lines, run
end

--- The same, for a script that must be refused before anything is watched.
---@return string stderr
function script.refusal(code, setup)
  local run = script.run(code, setup)
  if run.status ~= 2 then
    error(("status %d, not 2, for %s:\n%s%s"):format(run.status, code, run.output, run.stderr), 2)
  end
  return run.stderr
end

return script
