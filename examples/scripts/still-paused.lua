-- A timer that is cancelled: alert while a blocking GC is still going on, not once it is over.
gcmon.each_process(function()
  local watchdog
  local function stand_down()
    if watchdog then
      watchdog:cancel()
    end
  end

  gcmon.on("gc_start", function(start)
    stand_down()
    watchdog = start.blocking
      and gcmon.after("2s", function()
        gcmon.alert { message = "paused for 2 s, and still is", severity = "critical" }
      end)
  end)
  gcmon.on("gc", stand_down)
  gcmon.on("lost", stand_down)
end)
