local http = require("support.http")
local t = require("support")

describe("--metrics", function()
  t.needs("curl")

  --- It waits on its standard input for a trace.
  local function serve(prefix)
    local port = t.free_port()
    local monitor = t.start_gcmon { "--replay", "-", "--metrics", prefix .. port }
    t.wait_until("the server", function()
      assert(monitor:running(), monitor.stderr)
      return http.get(port, "/metrics")
    end)
    return port, monitor
  end

  local function ask(port, request)
    return http.client(port, request .. "\r\n\r\n").read()
  end

  it("listens on loopback alone unless another host is given", function()
    for prefix, address in pairs {
      [""] = "0100007F",
      [":"] = "0100007F",
      ["localhost:"] = "0100007F",
    } do
      local port = serve(prefix)
      local listening = (" (%%x+):%04X 0+:0000 0A "):format(port)
      assert.are.equal(address, t.read("/proc/net/tcp"):match(listening))
    end
  end)

  it("answers GET and HEAD of /metrics, and nothing else", function()
    local port = serve("127.0.0.1:")
    local answer = ask(port, "GET /metrics?a=b HTTP/1.1")
    assert.matches("^HTTP/1.1 200 .*Content%-Type: text/plain; version=0.0.4", answer)
    assert.matches("\ngcmon_script_errors_total 0\n", answer)
    assert.matches("^HTTP/1.1 200 .*\r\n\r\n$", ask(port, "HEAD /metrics HTTP/1.1"))
    assert.matches("^HTTP/1.1 404 .*/metrics", ask(port, "GET / HTTP/1.1"))
    assert.matches("^HTTP/1.1 501 ", ask(port, "DELETE /metrics HTTP/1.1"))
    assert.matches("^HTTP/1.1 400 ", ask(port, "hello"))
  end)

  it("drops an oversized request, quietly, and goes on serving", function()
    local port, monitor = serve("")
    local filler = ("x"):rep(100000)
    for _, request in ipairs {
      "GET /metrics HTTP/1.1\r\nCookie: " .. filler,
      "GET /" .. filler .. " HTTP/1.1",
    } do
      assert.does_not.matches("gcmon_", ask(port, request))
    end
    assert.matches("gcmon_", http.get(port, "/metrics"))
    assert.does_not.matches("%[warn%]", monitor.stderr)
  end)

  it("fails in its own words, however few descriptors there are #unsanitized", function()
    local replay, statuses = t.trace("net10-server-loh"), {}
    for limit = 6, 24 do
      local prefix = { "prlimit", "--nofile=" .. limit }
      local run = t.gcmon { "--replay", replay, "--metrics", t.free_port(), prefix = prefix }
      assert.matches(run.status == 0 and "^$" or "^gcmon%-lua: [^\n]*limit[^\n]*\n$", run.stderr)
      statuses[run.status] = true
    end
    assert.are.same({ [0] = true, [1] = true }, statuses)
  end)

  it("says that a port is taken", function()
    local taken = http.server(function() end).port
    local run = t.gcmon { "--replay", t.trace("net10-server-loh"), "--metrics", taken }
    assert.are_not.equal(0, run.status)
    assert.matches("Address already in use; choose another port", run.stderr)
  end)
end)
