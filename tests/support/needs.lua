-- What a test needs from the machine. Without it the test counts as skipped.
local dotnet = require("support.dotnet")
local files = require("support.files")
local process = require("support.process")
local uv = require("luv")

local needs = {}

--- Under busted, its helper replaces this.
---@param reason string
function needs.skip(reason)
  error(reason, 0)
end

local function is_present(need)
  if need == "root" then
    return uv.getuid() == 0
  elseif need == "namespaces" then
    return process.run { "unshare", "--pid", "--fork", "--mount-proc", "true" }.status == 0
  elseif need == "dotnet" or need:match("^dotnet ") then
    return dotnet.find(need:match(" (.+)")) ~= nil
  end
  return files.find_program(need) ~= nil
end

--- Call it in a test, or first in a `describe` block to skip its tests and hooks.
---@param ... string "dotnet", "dotnet VERSION", "root", "namespaces", or a program's name.
function needs.all(...)
  for _, need in ipairs { ... } do
    if not is_present(need) then
      return needs.skip("needs " .. need)
    end
  end
end

return needs
