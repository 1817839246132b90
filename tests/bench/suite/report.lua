-- The benchmark's rows.
local cleanup = require("support.cleanup")

local report = { failures = 0 }

--- Runs one piece of work and removes what it started. A failure is shown, and the rest goes on.
function report.attempt(name, work)
  cleanup.open_scope()
  local ok, problem = pcall(work)
  cleanup.close_scope()
  if not ok then
    report.failures = report.failures + 1
    print(("%s: FAILED: %s"):format(name, problem))
  end
end

function report.time(seconds)
  if math.abs(seconds) >= 1 then
    return ("%.2f s"):format(seconds)
  elseif math.abs(seconds) >= 1e-3 then
    return ("%.1f ms"):format(seconds * 1e3)
  end
  return ("%.1f us"):format(seconds * 1e6)
end

function report.bytes(bytes)
  return ("%.1f MB"):format(bytes / 1e6)
end

function report.ratio(ratio)
  return ("%.1fx"):format(ratio)
end

function report.target(text, met)
  return ("%s: %s"):format(text, met and "met" or "MISSED")
end

--- Five cells: the work, three figures and a remark.
function report.row(...)
  print((("%-44s %18s %18s %12s  %s"):format(...):gsub(" +$", "")))
end

function report.comparison_header()
  report.row("", "gcmon-lua", "TraceEvent", "ratio", "target")
end

--- A row of two costs, and how many times smaller ours is.
---@param show fun(cost: number): string
---@param target? { ratio: number?, at_most: number? }
function report.compare(name, show, ours, theirs, target)
  local remark = ""
  if target and target.ratio then
    remark = report.target(target.ratio .. "x", ours * target.ratio <= theirs)
  elseif target and target.at_most then
    remark = report.target("at most " .. show(target.at_most), ours <= target.at_most)
  end
  report.row(
    name,
    show(ours),
    show(theirs),
    ours > 0 and report.ratio(theirs / ours) or "-",
    remark
  )
end

return report
