-- gcmon.testing's `run`, for a run that must succeed.
local assert = require("luassert")
local testing = require("gcmon.testing")

return function(setup)
  local run = testing.run(setup)
  assert.are.equal(0, run.status, run.stderr)
  return run
end
