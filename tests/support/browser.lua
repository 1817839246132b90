-- Real, headless Chromium, driven over the DevTools protocol on a pair of pipes.
--
--   local browser = require("support.browser").start()
--   browser:open(path)
--   browser:click("th")
--   assert.are.equal("GC", browser:eval("document.querySelector('th').textContent"))
--   assert.are.same({}, browser.problems)
local cjson = require("cjson")
local files = require("support.files")
local json = require("support.json")
local process = require("support.process")
local uv = require("luv")

---@class support.Browser
---@field problems string[] Whatever the page logged or threw, and any dialog that it opened.
---@field requests string[] The URL of everything that it asked for, but itself and data: URLs.
local Browser = {}
Browser.__index = Browser

local FLAGS = {
  "--headless",
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND",
  "--remote-debugging-pipe",
}
local PROBLEMS = {
  ["Log.entryAdded"] = true,
  ["Page.javascriptDialogOpening"] = true,
  ["Runtime.consoleAPICalled"] = true,
  ["Runtime.exceptionThrown"] = true,
}

--- Reads messages, and notes the events among them, until `is_awaited` is true of one.
local function read_until(self, is_awaited)
  while true do
    local text = self.process:wait_for("^([^\0]*)\0")
    local message = json.decode(text)
    if PROBLEMS[message.method] then
      table.insert(self.problems, text)
    elseif message.method == "Network.requestWillBeSent" then
      local url = message.params.request.url
      self.requests[#self.requests + 1] = url ~= self.url and not url:find("^data:") and url or nil
    end
    self.has_loaded = self.has_loaded or message.method == "Page.loadEventFired"
    if is_awaited(message) then
      return message
    end
  end
end

---@return table result
function Browser:send(method, params)
  self.last_id = self.last_id + 1
  local command = { id = self.last_id, sessionId = self.session, method = method, params = params }
  self.process:write(cjson.encode(command) .. "\0")
  local reply = read_until(self, function(message)
    return message.id == self.last_id
  end)
  return reply.result or error(("%s failed: %s"):format(method, reply.error.message), 2)
end

---@param path string A file, or a URL of the browser's own.
---@param view? { width?: integer, height?: integer, scheme?: "light"|"dark" }
function Browser:open(path, view)
  view = view or {}
  self:send("Emulation.setDeviceMetricsOverride", {
    width = view.width or 1280,
    height = view.height or 900,
    deviceScaleFactor = 1,
    mobile = false,
  })
  local scheme = { name = "prefers-color-scheme", value = view.scheme or "light" }
  self:send("Emulation.setEmulatedMedia", { features = { scheme } })

  self.url = path:find("^/") and "file://" .. path or path
  self.problems, self.requests, self.has_loaded = {}, {}, false
  self:send("Page.navigate", { url = self.url })
  while not self.has_loaded do
    read_until(self, function()
      return true
    end)
  end
end

---@param code string JavaScript. Its last value is returned, once it has settled.
function Browser:eval(code)
  local params = { expression = code, returnByValue = true, awaitPromise = true }
  local outcome = self:send("Runtime.evaluate", params)
  if outcome.exceptionDetails then
    error(outcome.result.description, 2)
  end
  return outcome.result.value
end

--- Scrolls to an element, and moves the mouse to its middle.
---@return { x: number, y: number }
function Browser:hover(selector)
  local at = self:eval(([[(async () => {
    const element = document.querySelector(%q);
    element.scrollIntoView({ block: "center", inline: "center" });
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    const box = element.getBoundingClientRect();
    return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  })()]]):format(selector))
  self:send("Input.dispatchMouseEvent", { type = "mouseMoved", x = at.x, y = at.y })
  return at
end

function Browser:click(selector)
  local event = self:hover(selector)
  event.button, event.clickCount = "left", 1
  for _, kind in ipairs { "mousePressed", "mouseReleased" } do
    event.type = kind
    self:send("Input.dispatchMouseEvent", event)
  end
end

---@param path string Takes a PNG of what is in view.
function Browser:screenshot(path)
  local encoded = self:send("Page.captureScreenshot").data
  assert(process.run { "base64", "--decode", stdin = encoded, stdout = path }.status == 0)
end

--- It ends with the test, or the `describe` block, that started it.
---@return support.Browser
local function start()
  -- The protocol's descriptors are 3 and 4.
  local command = { "sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >&2', "sh" }
  table.move(FLAGS, 1, #FLAGS, #command + 1, command)
  table.insert(command, "--user-data-dir=" .. files.temp_dir())
  table.insert(command, uv.getuid() == 0 and "--no-sandbox" or nil)
  command.env = { HOME = files.temp_dir(), XDG_CONFIG_HOME = false, TMPDIR = files.temp_dir() }

  local self = setmetatable({ last_id = 0, problems = {}, requests = {} }, Browser)
  self.process = process.start(command)
  local target = self:send("Target.createTarget", { url = "about:blank" }).targetId
  self.session = self:send("Target.attachToTarget", { targetId = target, flatten = true }).sessionId
  for _, domain in ipairs { "Page", "Runtime", "Log", "Network" } do
    self:send(domain .. ".enable")
  end
  return self
end

return { start = start }
