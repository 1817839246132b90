-- Prints tables as the lines of one CSV file, with its header before the first.

---@param columns string[] The keys to print, in order.
---@return fun(row: table) print_row
return function(columns)
  local header = gcmon.csv(columns)
  return function(row)
    local cells = {}
    for i, column in ipairs(columns) do
      cells[i] = row[column]
    end
    gcmon.write(header, gcmon.csv(cells, #columns))
    header = ""
  end
end
