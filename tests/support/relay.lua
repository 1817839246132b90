-- A socket that forwards to a runtime's diagnostics socket, so that a test can see each request,
-- hold one back, or cut a stream.
local t = require("support")
local uv = require("luv")

local relay = {}

relay.STOP, relay.COLLECT2, relay.COLLECT5 = 0x201, 0x203, 0x206
relay.PROCESS_INFO, relay.PROCESS_INFO2 = 0x400, 0x404

---@class support.Exchange
---@field command integer The set, then the id.
---@field payload string
---@field abandoned? boolean The monitor has closed its end.
---@field release fun() Sends on a request that was held back.
---@field inject fun(bytes: string) Sends bytes to the monitor.
---@field cut fun() Closes both ends.

local function close(pipe)
  if not pipe:is_closing() then
    pipe:close()
  end
end

local function open_exchange(self, client, request)
  local server = uv.new_pipe()
  local exchange = { command = string.unpack(">I2", request, 17), payload = request:sub(21) }
  function exchange.cut()
    close(client)
    close(server)
  end
  function exchange.inject(bytes)
    client:write(bytes)
  end
  function exchange.release()
    server:connect(self.target, function(problem)
      if problem then
        return exchange.cut()
      end
      server:write(request)
      server:read_start(function(_, bytes)
        if bytes then
          client:write(bytes)
        elseif not client:shutdown(exchange.cut) then
          exchange.cut()
        end
      end)
    end)
  end
  table.insert(self.exchanges, exchange)
  if not self.holds[exchange.command] then
    exchange.release()
  end
  return exchange
end

local function accept(self, listener)
  local client, exchange = uv.new_pipe(), nil
  listener:accept(client)
  client:read_start(function(_, bytes)
    if bytes then
      exchange = open_exchange(self, client, bytes)
    elseif exchange then
      exchange.abandoned = true
      exchange.cut()
    else
      close(client)
    end
  end)
end

---@class support.Relay
---@field path string
---@field target string
---@field holds table<integer, boolean> Commands that wait for `release`.
---@field exchanges support.Exchange[]
local Relay = {}

---@param command integer
---@return support.Exchange[]
function Relay:seen(command)
  local found = {}
  for _, exchange in ipairs(self.exchanges) do
    if exchange.command == command then
      table.insert(found, exchange)
    end
  end
  return found
end

---@param command integer
---@return support.Exchange latest Once there is one.
function Relay:await(command)
  return t.wait_until("a request", function()
    return table.remove(self:seen(command))
  end)
end

---@param target string A diagnostics socket.
---@return support.Relay
function relay.start(target)
  local self = { path = t.temp_dir() .. "/relay", target = target, holds = {}, exchanges = {} }
  local listener = uv.new_pipe()
  assert(listener:bind(self.path))
  listener:listen(16, function()
    accept(self, listener)
  end)
  t.defer(function()
    close(listener)
    for _, exchange in ipairs(self.exchanges) do
      exchange.cut()
    end
  end)
  return setmetatable(self, { __index = Relay })
end

return relay
