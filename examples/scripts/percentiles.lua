-- A histogram, read at the end: pause percentiles over any number of GCs.
local pauses = gcmon.histogram()

gcmon.on("gc", function(gc)
  pauses:add(gc.pause_ms)
end)

gcmon.on("finish", function()
  print(gcmon.format.count(pauses:count(), "GC"))
  for _, percent in ipairs { 50, 90, 99, 100 } do
    print(("p%-3d %s"):format(percent, gcmon.format.time(pauses:percentile(percent))))
  end
end)
