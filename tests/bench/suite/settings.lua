-- How large the benchmark's work is.
local settings = { quick = false, timeout_seconds = 1800 }

---@param full integer
---@return integer
function settings.size(full)
  return settings.quick and math.max(1, full // 10) or full
end

return settings
