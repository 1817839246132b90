-- gcmon-lua --all --follow --webhook @hook.txt alerts max_pause_ms=100
local options = gcmon.recipe {
  api = 1,
  summary = "Alert on long pauses, time paused, memory load, and induced or full blocking GCs",
  description = "With --dump-dir, the first alert on pauses also takes a dump.",
  options = {
    max_pause_ms = { default = 200, type = "number", help = "Alert on a longer pause" },
    pause_percent = {
      default = 10,
      type = "number",
      help = "Alert when more of `window` than this is spent paused",
    },
    window = { default = "1m", type = "time", help = "The time that pause_percent looks back" },
    memory_percent = { default = 90, type = "number", help = "Alert from this memory load on" },
    induced = { default = true, help = "Alert on GCs that the program asks for" },
    full_blocking = { default = true, help = "Alert on blocking gen2 GCs" },
    cooldown = { default = "5m", type = "time", help = "Quiet time after each kind of alert" },
  },
}

local format = gcmon.format

gcmon.each_process(function(process)
  --- Each kind has its own cooldown in each process. The kind is its name in Alertmanager.
  ---@param kind string
  ---@param severity "info"|"warning"|"critical"
  ---@return fun(message: string): boolean fired
  local function alerter(kind, severity)
    local alert = { key = kind .. " " .. process.id, severity = severity, message = "" }
    alert.cooldown = options.cooldown
    return function(message)
      alert.message = message
      return gcmon.alert(alert)
    end
  end
  local long_pause = alerter("GcLongPause", "warning")
  local still_paused = alerter("GcStillPaused", "critical")
  local time_paused = alerter("GcTimePaused", "critical")
  local memory_load = alerter("GcMemoryLoad", "critical")
  local full_blocking = alerter("GcFullBlocking", "warning")
  local induced = alerter("GcInduced", "info")
  local events_lost = alerter("GcEventsLost", "warning")

  ---@param gc gcmon.Gc|gcmon.Start
  ---@return string
  local function name(gc)
    return ("GC %d (gen%d, %s)"):format(gc.index, gc.gen, gc.reason or "reason unknown")
  end

  local function dump()
    if gcmon.config.dumps then
      gcmon.dump(process)
    end
  end

  local pauses = gcmon.window(options.window)
  gcmon.on("gc", function(gc)
    local pause_ms = gc.pause_ms
    if pause_ms and pause_ms > options.max_pause_ms then
      local times = { format.time(pause_ms), format.time(options.max_pause_ms) }
      if
        long_pause(("%s paused for %s, over the limit of %s"):format(name(gc), table.unpack(times)))
      then
        dump()
      end
    end

    pauses:add(pause_ms)
    local percent = math.min(100, 100 * pauses:sum() / options.window)
    if percent > options.pause_percent then
      local message = "paused for %.1f%% of the last %s, over the limit of %g%%"
      if
        time_paused(message:format(percent, format.time(options.window), options.pause_percent))
      then
        dump()
      end
    end

    local load = gc.memory_load_percent
    if load and load >= options.memory_percent then
      local message = "memory load is %d%% at %s, with a heap of %s"
      memory_load(message:format(load, name(gc), format.size(gc.after_bytes)))
    end

    if options.induced and gc.induced then
      induced(name(gc) .. " was asked for by the program; the recipe `stacks` shows where")
    elseif options.full_blocking and gc.gen == 2 and gc.blocking then
      full_blocking(("%s was a full blocking GC of %s"):format(name(gc), format.time(pause_ms)))
    end
  end)

  gcmon.on("lost", function()
    events_lost("GC events were lost, so alerts may be missing")
  end)

  -- A process that thrashes or is about to be killed may never finish its GC.
  if process.live then
    local running, timer ---@type integer?, gcmon.Timer?
    local function stop_waiting()
      timer = timer and timer:cancel() and nil
    end
    gcmon.on("gc_start", function(start)
      if start.blocking then
        stop_waiting()
        running = start.index
        timer = gcmon.after(options.max_pause_ms, function()
          local limit = format.time(options.max_pause_ms)
          still_paused(
            ("%s has paused for over %s and is still going on"):format(name(start), limit)
          )
        end)
      end
    end)
    gcmon.on("gc", function(gc)
      if gc.index == running then
        stop_waiting()
      end
    end)
    gcmon.on("lost", stop_waiting)
  end
end)
