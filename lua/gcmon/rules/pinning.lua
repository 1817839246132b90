-- Scattered pins leave the small object heap mostly free space.
local evidence = require("gcmon.doctor.evidence")
local format = gcmon.format

---@param gc gcmon.Gc
---@return integer?
local function free_bytes_of(gc)
  local gen0, gen1 = gc.gen0.fragmentation_bytes, gc.gen1.fragmentation_bytes
  local gen2 = gc.gen2.fragmentation_bytes
  return gen0 and gen1 and gen2 and gen0 + gen1 + gen2
end

---@type gcmon.Rule
return {
  id = "pinning",
  severity = "warning",
  title = "Pinned objects keep the heap from shrinking",
  options = {
    gcs = { default = 20, type = "integer", help = "The blocking GCs to look at" },
    demoting_percent = { default = 50, help = "The share of them that demote" },
    objects = { default = 50, help = "The median of their pinned objects" },
    size = { default = "32MB", type = "size", help = "Free space in gen0 to gen2" },
    percent = { default = 50, help = "That free space, as a share of the heap" },
  },

  start = function(limit, history)
    local recent = history:keep(limit.gcs, "blocking")
    history:watch { blocking = true, pinned_objects = limit.objects }

    return function()
      local needs = recent:lacks() or history:lacks("pinned_objects")
      if needs then
        return nil, needs
      end
      local free_bytes, heap_bytes = free_bytes_of(recent:get()), recent:get().after_bytes
      if not (free_bytes and heap_bytes) then
        return nil, "the size and fragmentation of each generation"
      elseif free_bytes < limit.size or 100 * free_bytes < limit.percent * heap_bytes then
        return
      end

      local gcs, demoting = recent:list(), {}
      for _, gc in ipairs(gcs) do
        demoting[#demoting + 1] = gc.demoting and gc.index or nil
      end
      local pins = evidence.median(evidence.values(gcs, "pinned_objects")) or 0
      if 100 * #demoting >= limit.demoting_percent * #gcs and pins >= limit.objects then
        local facts = { gcs = demoting, count = #gcs, demoting = #demoting, pinned_objects = pins }
        facts.free_bytes, facts.heap_bytes = free_bytes, heap_bytes
        return facts
      end
    end
  end,

  describe = function(facts, process)
    local found = "%d of %d blocking GCs demoted survivors, around a median of %s. "
      .. "%s of the %s heap is free space."
    return found:format(
      facts.demoting,
      facts.count,
      format.count(facts.pinned_objects, "pinned object"),
      format.size(facts.free_bytes),
      format.size(facts.heap_bytes)
    ),
      evidence.command(process, "--detail pinning --format json")
        .. " names the pinned types. Allocate long-lived buffers once, with "
        .. "`GC.AllocateArray<T>(n, pinned: true)`, and reuse them."
  end,
}
