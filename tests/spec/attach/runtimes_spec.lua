local t = require("support")
local watching = require("support.watching")

for _, runtime in ipairs(t.runtimes) do
  describe("on .NET " .. runtime .. ", the monitor", function()
    it("reports exactly the GCs that the process counted, and leaves it running", function()
      local app = t.workload { runtime = runtime }
      local before = app:collect(2).gcs
      local monitor = watching.attach { "-p", app.pid }
      app:command("run gusts 100")
      local last = app:collect(3, 2).gcs
      monitor:stop()

      assert.are.same(watching.range(before + 1, last), monitor:indexes())
      local attach = monitor:await("attach")
      assert.are.same({ app.pid, "Workload" }, { attach.pid, attach.name })
      assert.matches("^" .. runtime .. "%.%d", attach.version)
      assert.are.equal("stopped", monitor:await("detach").why)
      assert.are.equal(last + 1, app:collect(1).gcs)
      assert.are.equal(0, app:exit())
    end)

    if runtime ~= "3.1" then
      it("sees the first GC of a runtime that connects to its port", function()
        local port = t.temp_dir() .. "/port"
        local monitor = watching.start { "--listen", port }
        local app = t.workload { runtime = runtime, env = { DOTNET_DiagnosticPorts = port } }
        app:collect(2)
        assert.are.equal(0, app:exit())

        assert.are.equal("exited", monitor:await("detach").why)
        assert.are.same({ 1, 2 }, monitor:stop():indexes(app.pid))
        assert.are.equal("Workload", monitor:await("attach").name)
      end)
    end

    it(
      "names the frames of the first GC, sees GCs after a rundown, and sees a clean exit",
      function()
        local app = t.workload { runtime = runtime }
        app:collect(1)
        local monitor = watching.attach { "-p", app.pid, "--detail", "stacks" }
        local stack = watching.sees_next_gc(monitor, app).stack
        assert.matches("Workload.Main", table.concat(stack, "\n"), 1, true)

        local other = watching.attach { "-p", app.pid, "--detail", "stacks" }
        watching.sees_next_gc(other, app)
        other:stop()
        watching.sees_next_gc(monitor, app)
        assert.are.equal(0, app:exit())
        assert.are.equal("exited", monitor:await("detach").why)
      end
    )
  end)
end
