-- Follows a series of values, and tells how long it has been rising.

---@return fun(value: number): integer, number add Gives the rises in a row, and their sum.
return function()
  local first, previous, rises = 0.0, math.huge, 0
  return function(value)
    if value > previous then
      rises = rises + 1
    else
      first, rises = value, 0
    end
    previous = value
    return rises, value - first
  end
end
