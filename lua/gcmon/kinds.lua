-- Sorts GCs by generation, type and reason, so that what follows from those is worked out once.

local kinds = {}

-- The runtime has about 100. Only a damaged trace brings more, and they share one.
local MOST_KINDS = 200

---@class gcmon.Kind
---@field name string "gen0", "gen1 foreground", "gen2 background", "gen2 blocking" and so on.
---@field generation string "gen0", "gen1" or "gen2".
---@field gen integer
---@field type string
---@field reason string
---@field induced boolean
---@field blocking boolean
---@field full_blocking boolean A gen2 GC that is no background GC.

---@param gc gcmon.Gc
---@return gcmon.Kind
function kinds.of(gc)
  local gen, gc_type = math.min(gc.gen, 2), gc.type
  local blocking = gc_type ~= "BackgroundGC"
  local manner = gen == 2 and (blocking and " blocking" or " background")
    or gc_type == "ForegroundGC" and " foreground"
    or ""
  return {
    name = "gen" .. gen .. manner,
    generation = "gen" .. gen,
    gen = gen,
    type = gc_type,
    reason = gc.reason,
    induced = gc.induced == true,
    blocking = blocking,
    full_blocking = blocking and gen == 2,
  }
end

---@generic T
---@param make fun(kind: gcmon.Kind): T Called for the first GC of each kind.
---@return fun(gc: gcmon.Gc, gen: integer, type: string, reason: string): T sorter Gives what `make`
---made for this GC's kind. Its caller reads those three fields, along with its own.
function kinds.sorter(make)
  local by_reason, count, overflow = {}, 0, nil

  local function add(gc)
    local kind = kinds.of(gc)
    if count == MOST_KINDS then
      kind.reason = "other"
      overflow = overflow or make(kind)
      return overflow
    end
    count = count + 1
    local by_type = by_reason[kind.reason] or {}
    local by_gen = by_type[kind.type] or {}
    by_reason[kind.reason], by_type[kind.type], by_gen[gc.gen] = by_type, by_gen, make(kind)
    return by_gen[gc.gen]
  end

  return function(gc, gen, gc_type, reason)
    local by_type = by_reason[reason]
    local by_gen = by_type and by_type[gc_type]
    return by_gen and by_gen[gen] or add(gc)
  end
end

return kinds
