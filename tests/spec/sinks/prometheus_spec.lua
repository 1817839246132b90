-- A live monitor, a real Prometheus and a real Alertmanager.
local http = require("support.http")
local t = require("support")

local function start_server(command, port)
  table.insert(command, "--web.listen-address=127.0.0.1:" .. port)
  local server = t.start(command)
  t.wait_until(command[1], function()
    assert(server:running(), server.stderr)
    return http.get(port, "/-/ready")
  end)
  return port
end

local function start_alertmanager()
  local config = "route: { receiver: nobody }\nreceivers: [{ name: nobody }]\n"
  return start_server({
    "prometheus-alertmanager",
    "--config.file=" .. t.temp_file("alertmanager.yml", config),
    "--storage.path=" .. t.temp_dir(),
    "--cluster.listen-address=",
  }, t.free_port())
end

local function start_prometheus(target_port)
  local config = [[
global: { scrape_interval: 500ms }
scrape_configs: [{ job_name: gcmon, static_configs: [{ targets: ["127.0.0.1:%d"] }] }]
]]
  return start_server({
    "prometheus",
    "--config.file=" .. t.temp_file("prometheus.yml", config:format(target_port)),
    "--storage.tsdb.path=" .. t.temp_dir(),
  }, t.free_port())
end

describe("a monitored service", function()
  t.needs("dotnet", "curl", "prometheus", "prometheus-alertmanager", "promtool")
  local app, before, after, monitor_port, alertmanager, prometheus

  local function query(expression)
    local result = t.json(http.get(prometheus, "/api/v1/query?query=" .. expression)).data.result
    return result[1] and tonumber(result[1].value[2])
  end

  setup(function()
    app, alertmanager, monitor_port = t.workload(), start_alertmanager(), t.free_port()
    local webhook = ("http://127.0.0.1:%d/api/v2/alerts"):format(alertmanager)
    t.start_gcmon {
      "-p",
      app.pid,
      "--metrics",
      monitor_port,
      "--webhook",
      webhook,
      "alerts",
      "max_pause_ms=1",
      "cooldown=1h",
      env = { no_proxy = "*" },
    }
    before = app:wait_for_monitor()
    prometheus = start_prometheus(monitor_port)
    app:command("run loh 1")
    app:collect(5, 0)
    app:collect(3, 1)
    after = app:collect(2, 2)
  end)

  it("has the counts in Prometheus that it has itself", function()
    local gcs = after.gcs - before.gcs
    t.wait_until("Prometheus to see every GC", function()
      return query("sum(dotnet_gc_pause_duration_seconds_count)") == gcs
        and query("sum(dotnet_gc_collections_total)") == gcs
    end)
    local gen2, older = after.gen2 - before.gen2, after.gen1_or_older - before.gen1_or_older
    local series =
      'dotnet_gc_collections_total{pid="%d",process="Workload",dotnet_gc_heap_generation="%s"}'
    for name, count in pairs { gen0 = gcs - older, gen1 = older - gen2, gen2 = gen2 } do
      assert.are.equal(count, query(series:format(app.pid, name)), name)
    end
    assert.are.near(
      query("dotnet_gc_pause_time_seconds_total"),
      query("sum(dotnet_gc_pause_duration_seconds_sum)"),
      1e-6
    )
    assert.are.equal(0, query("gcmon_failed_deliveries_total"))
  end)

  it("has a long GC in Alertmanager, active beyond the cooldown", function()
    local alert = t.wait_until("the alert", function()
      return t.json(http.get(alertmanager, "/api/v2/alerts?filter=alertname=GcLongPause"))[1]
    end)
    assert.are.equal("active", alert.status.state)
    assert.are.equal("Workload", alert.labels.process)
    assert.are.equal(tostring(app.pid), alert.labels.pid)
    assert.are.equal("warning", alert.labels.severity)
    assert.matches("^GC %d+ .* paused for ", alert.annotations.summary)
    assert.is_true(alert.endsAt > os.date("!%Y-%m-%dT%H:%M:%S", os.time() + 3600))
  end)

  it("has metrics that promtool finds no fault with", function()
    local text = http.get(monitor_port, "/metrics")
    assert.matches("\ndotnet_gc_last_collection_heap_size_bytes{", text)
    local check = t.run { "promtool", "check", "metrics", stdin = text }
    assert.are.equal("", check.stdout .. check.stderr)
    assert.are.equal(0, check.status)
  end)
end)
