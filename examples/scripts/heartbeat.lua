-- A timer: one line for each process every ten seconds, whether it collects or not.
local format = gcmon.format

gcmon.each_process(function(process)
  local allocated = gcmon.window("10s")
  gcmon.on("gc", function(gc)
    allocated:add(gc.allocated_bytes)
  end)
  gcmon.every("10s", function()
    local gcs, rate = format.count(process.totals.count, "GC"), format.size_rate(allocated:rate())
    print(("%s: %s so far, allocating at least %s"):format(format.process(process), gcs, rate))
  end)
end)
