-- A sliding window for each process: page, and take a dump, when one spends a tenth of a minute
-- paused. gcmon-lua --all --follow --webhook @url.txt --dump-dir dumps time-paused.lua
gcmon.each_process(function(process)
  local pauses = gcmon.window("1m")
  gcmon.on("gc", function(gc)
    pauses:add(gc.pause_ms)
    if pauses:sum() > 6000 and gcmon.alert { message = "over 10% paused", cooldown = "10m" } then
      gcmon.dump(process)
    end
  end)
end)
