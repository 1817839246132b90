-- Where an export goes: to the file that the user named, or else to the run's output.

local run_output = {
  write = function(_, ...)
    gcmon.write(...)
  end,
}

---@param file? gcmon.File
---@return gcmon.Writer
return function(file)
  return file or run_output
end
