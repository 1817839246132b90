-- Full blocking GCs follow each other and free next to nothing.
local evidence = require("gcmon.doctor.evidence")
local format = gcmon.format

---@type gcmon.Rule
return {
  id = "futile-full-gcs",
  severity = "critical",
  title = "Full GCs free almost nothing",
  options = {
    gcs = { default = 3, type = "integer", help = "Full blocking GCs in a row, none induced" },
    percent = { default = 95, help = "Each leaves more than this share of the heap" },
  },

  start = function(limit, history)
    local recent = history:keep(limit.gcs)
    history:watch { full_blocking = true, induced = false }

    return function()
      if recent:lacks() then
        return nil, recent:lacks()
      end
      for back = 1, limit.gcs do
        local gc = recent:get(back)
        local before, after = gc.before_bytes, gc.after_bytes
        if gc.gen < 2 or not gc.blocking or gc.induced then
          return
        elseif not (before and after) then
          return nil, "the heap's size before and after each GC"
        elseif 100 * after <= limit.percent * before then
          return
        end
      end
      local gcs, last = evidence.indexes(recent:list()), recent:get()
      return { gcs = gcs, before_bytes = last.before_bytes, after_bytes = last.after_bytes }
    end
  end,

  describe = function(facts, process)
    return ("%s in a row found nearly everything live. The last went from %s to %s."):format(
      format.count(#facts.gcs, "full blocking GC"),
      format.size(facts.before_bytes),
      format.size(facts.after_bytes)
    ),
      "An `OutOfMemoryException` may be next. Take a dump now, with " .. evidence.dump_command(
        process
      ) .. ". Then raise the memory limit, or hold less."
  end,
}
