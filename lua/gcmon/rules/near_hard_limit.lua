-- The heap is about to run into its hard limit.
local evidence = require("gcmon.doctor.evidence")
local format = gcmon.format

local LAST_TRY = { before_oom = true, limit_before_oom = true }

---@type gcmon.Rule
return {
  id = "near-hard-limit",
  severity = "critical",
  title = "The heap is close to its hard limit",
  options = {
    gcs = { default = 2, type = "integer", help = "Gen2 GCs in a row" },
    live_percent = { default = 70, help = "Live size at each, as a share of the limit" },
    committed_percent = { default = 90, help = "Committed memory, as a share of the limit" },
  },

  start = function(limit, history)
    local recent, last_tries = history:keep(limit.gcs, "gen2"), history:spell()
    history:watch({ gen = 2 }, function(gc)
      if evidence.condemned_for(gc, LAST_TRY) then
        last_tries:add { live_bytes = gc.promoted_bytes, committed_bytes = gc.committed_bytes }
      end
      return true
    end)

    return function()
      local last_try, limit_bytes = last_tries:facts(), history.process.settings.hard_limit_bytes
      if last_try or limit_bytes == 0 then
        return last_try
      elseif not limit_bytes or recent:lacks() then
        return nil, limit_bytes and recent:lacks() or "the hard limit"
      end
      local gcs = recent:list()
      for _, gc in ipairs(gcs) do
        local live, committed = gc.promoted_bytes, gc.committed_bytes
        if live and 100 * live < limit.live_percent * limit_bytes then
          return
        elseif not (live and committed) then
          return nil, "the live and committed sizes"
        elseif 100 * committed < limit.committed_percent * limit_bytes then
          return
        end
      end
      local facts = { gcs = evidence.indexes(gcs), live_bytes = gcs[#gcs].promoted_bytes }
      facts.committed_bytes = gcs[#gcs].committed_bytes
      return facts
    end
  end,

  describe = function(facts, process)
    local limit_bytes, live = process.settings.hard_limit_bytes or 0, facts.live_bytes
    local found = {}
    if facts.index then
      found[1] = ("GC %d was a last try before running out of memory."):format(facts.index)
    end
    if live and facts.committed_bytes then
      local sizes = { format.size(live), format.size(facts.committed_bytes) }
      table.insert(found, ("%s is live and %s is committed."):format(table.unpack(sizes)))
    end
    if live and limit_bytes > 0 then
      local sizes = { format.size(limit_bytes), format.size(math.max(0, limit_bytes - live)) }
      table.insert(found, ("The limit of %s leaves %s of room."):format(table.unpack(sizes)))
    end
    return table.concat(found, " "),
      "Hold less, give the container more memory, or raise `DOTNET_GCHeapHardLimit`. In a "
        .. "container the limit is 75% of its memory, or `DOTNET_GCHeapHardLimitPercent`."
  end,
}
