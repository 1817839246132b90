-- Nested scopes that undo what was made inside them, last first.
local cleanup = {}

---@type function[][]
local scopes = { {} }

---@param action function Runs when the innermost open scope closes.
function cleanup.defer(action)
  table.insert(scopes[#scopes], action)
end

function cleanup.open_scope()
  table.insert(scopes, {})
end

--- Runs every action, even if one fails, then raises their errors.
function cleanup.close_scope()
  local actions, problems = scopes[#scopes], {}
  while #actions > 0 do
    local ok, problem = pcall(table.remove(actions))
    if not ok then
      table.insert(problems, tostring(problem))
    end
  end
  if #scopes > 1 then
    table.remove(scopes)
  end
  if #problems > 0 then
    error(table.concat(problems, "\n"), 0)
  end
end

--- Closes every scope and exits.
---@param status integer
function cleanup.exit(status)
  for _ = 1, #scopes do
    local ok, problem = pcall(cleanup.close_scope)
    if not ok then
      io.stderr:write(problem, "\n")
      status = math.max(status, 1)
    end
  end
  os.exit(status)
end

return cleanup
