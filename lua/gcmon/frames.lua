-- What recipes do with a call stack: a list of frames, innermost first.

local frames = {}

--- The innermost frame that is the application's own, or else the innermost that has a name.
---@param stack? string[]
---@return string? frame Nil if there is no stack.
function frames.call_site(stack)
  local named
  for _, frame in ipairs(stack or {}) do
    if not frame:find("^0x") then
      if not (frame:find("^System%.") or frame:find("^Microsoft%.")) then
        return frame
      end
      named = named or frame
    end
  end
  return named or stack and stack[1]
end

---@param stack? string[]
---@return string text To use as a key. No frame holds a line end.
function frames.join(stack)
  return stack and table.concat(stack, "\n") or ""
end

---@param text string As `join` gave it.
---@return string[] stack
function frames.split(text)
  local stack = {}
  for frame in text:gmatch("[^\n]+") do
    stack[#stack + 1] = frame
  end
  return stack
end

return frames
