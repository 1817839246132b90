-- Both ends of HTTP on 127.0.0.1, well-behaved or not. They work while a test waits.
local cleanup = require("support.cleanup")
local process = require("support.process")
local uv = require("luv")

local http = {}

local function closed_with_the_test(socket)
  cleanup.defer(function()
    if not socket:is_closing() then
      socket:close()
    end
    uv.run("nowait")
  end)
  return socket
end

--- Without `answer` it holds a port and refuses connections.
---@param answer? fun(number: integer): string? The status and any headers for that request, from
---1; nil leaves it hanging.
---@return { url: string, port: integer, requests: { head: string, body: string }[] } server
function http.server(answer)
  local listener = closed_with_the_test(uv.new_tcp())
  assert(listener:bind("127.0.0.1", 0))
  local port = listener:getsockname().port
  local server = { url = "http://127.0.0.1:" .. port, port = port, requests = {} }

  local function serve()
    local client, received = closed_with_the_test(uv.new_tcp()), ""
    listener:accept(client)
    client:read_start(function(_, bytes)
      received = received .. (bytes or "")
      local head, body = received:match("^(.-\r\n)\r\n(.*)")
      if head and #body == tonumber(head:match("\nContent%-Length: (%d+)")) then
        received = ""
        table.insert(server.requests, { head = head, body = body })
        local status = answer(#server.requests)
        if status then
          client:write("HTTP/1.1 " .. status .. "\r\nContent-Length: 6\r\n\r\nanswer")
        end
      end
    end)
  end
  if answer then
    assert(listener:listen(16, serve))
  end
  return server
end

--- A raw connection that sends `bytes`, and reads nothing until `read` is called.
---@param port integer
---@param bytes string
function http.client(port, bytes)
  local socket, connected = closed_with_the_test(uv.new_tcp()), nil
  socket:connect("127.0.0.1", port, function(problem)
    connected = problem or true
  end)
  process.wait_until("a connection", function()
    return connected
  end)
  assert(connected == true, connected)
  if bytes ~= "" then
    socket:write(bytes)
  end

  local client = { socket = socket }

  ---@return string answer All that came before the server closed the connection.
  function client.read()
    local chunks, ended = {}, false
    socket:read_start(function(_, chunk)
      table.insert(chunks, chunk)
      ended = not chunk
    end)
    process.wait_until("the server to close a connection", function()
      return ended
    end)
    return table.concat(chunks)
  end
  return client
end

---@param port integer
---@param path string
---@return string? body Nil unless the answer is a success.
function http.get(port, path)
  local url = ("http://127.0.0.1:%d%s"):format(port, path)
  local run = process.run { "curl", "--silent", "--fail", "--globoff", "--noproxy", "*", url }
  return run.status == 0 and run.stdout or nil
end

return http
