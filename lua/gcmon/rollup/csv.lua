-- A rollup's result as CSV: a line for all GCs, and for each generation, kind and reason.

local csv = {}

local COLUMNS = { "process", "pid", "trace", "elapsed_ms", "complete", "allocation_rate", "group" }
local LEADING_COUNT = #COLUMNS
for name in
  ([[
  name count induced_count per_second per_gb pause_ms pause_percent pause_ms_per_gb mean_pause_ms
  p50_pause_ms p90_pause_ms p99_pause_ms p999_pause_ms max_pause_ms max_suspend_ms max_peak_bytes
  mean_peak_bytes mean_after_bytes promoted_bytes promoted_bytes_per_pause_ms allocated_bytes
  allocated_exact allocated_bytes_per_pause_ms max_allocation_rate pinned_percent
]]):gmatch("%S+")
do
  table.insert(COLUMNS, name)
end

---@return string line
function csv.header()
  return gcmon.csv(COLUMNS)
end

---@param result gcmon.RollupResult
---@return string lines
function csv.lines(result)
  local process, lines = result.process, {}
  local function add(group, rows, allocation_rate)
    for _, row in ipairs(rows) do
      local cells = {
        process.name,
        process.pid,
        process.trace,
        result.elapsed_ms,
        result.complete,
        allocation_rate,
        group,
      }
      for i = LEADING_COUNT + 1, #COLUMNS do
        cells[i] = row[COLUMNS[i]]
      end
      lines[#lines + 1] = gcmon.csv(cells, #COLUMNS)
    end
  end
  add("all", { result.all }, result.allocation_rate)
  add("generation", result.generations)
  add("kind", result.kinds)
  add("reason", result.reasons)
  return table.concat(lines)
end

return csv
