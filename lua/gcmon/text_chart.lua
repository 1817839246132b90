-- Small charts of block characters, for a terminal.

local text_chart = {}

local LEVELS = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }
local EIGHTHS = { [0] = "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" }

--- One character for each value. Only 0 is drawn at the lowest level.
---@param values (number|false)[] An unknown value, false, is a blank.
---@param top? number The value of a full block; the largest unless given.
---@return string
function text_chart.sparkline(values, top)
  if not top then
    top = 0
    for _, value in ipairs(values) do
      top = math.max(top, value or 0)
    end
  end
  local marks = {}
  for i, value in ipairs(values) do
    local share = value and value > 0 and math.min(value / top, 1) or 0
    marks[i] = value and LEVELS[1 + math.ceil(share * (#LEVELS - 1))] or " "
  end
  return table.concat(marks)
end

--- A bar in eighths of a cell. Anything above 0 shows.
---@param value? number
---@param top number The value of a full bar.
---@param width integer The cells of a full bar.
---@return string
function text_chart.bar(value, top, width)
  local share = value and value > 0 and math.min(value / top, 1) or 0
  local eighths = math.ceil(share * width * 8)
  return ("█"):rep(eighths // 8) .. EIGHTHS[eighths % 8]
end

return text_chart
