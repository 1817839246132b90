-- Made-up records of a long run of a large service, with outliers at known places.
local long_run = {}

local STRETCH = 250

---@param heap_bytes integer
---@param fields table What sets this GC apart.
local function gc(heap_bytes, fields)
  local function part(share)
    local bytes = heap_bytes // 100 * share
    return { after_bytes = bytes, survival_percent = 12.5, fragmentation_percent = 33.3 }
  end
  fields.gen0, fields.gen1, fields.gen2 = part(4), part(10), part(60)
  fields.loh, fields.poh = part(25), { after_bytes = heap_bytes // 100 }
  fields.after_bytes = heap_bytes
  fields.before_bytes = fields.before_bytes or heap_bytes // 4 * 5
  fields.allocated_bytes, fields.gen0.allocated_bytes = heap_bytes // 5, heap_bytes // 6
  fields.promoted_bytes, fields.pinned_objects, fields.suspend_ms = heap_bytes // 9, 1234, 0.05
  fields.finalize_promoted_bytes, fields.every = 12345678, "2s"
  fields.pinning = { count = 1234, bytes = 12345678, kept_bytes = 123456789 }
  fields.condemned = { initial_gen = 0, budget_gen = 1, time_gen = 0, reasons = { "low_card" } }
  return fields
end

--- Each stretch of ordinary GCs ends with a gen1 GC, a gen2 GC and, now and then, two slow gen0 GCs
--- in a row. Those are far shorter than the gen2 GCs, so they stand out only among their own kind.
---@param count integer GCs in all; a multiple of 250.
---@param options? { process?: string, slow_every?: integer }
---@return table[] records
---@return integer[] slow The indexes of the slow gen0 GCs.
---@return integer peak The index of the GC before which the heap was largest by far.
function long_run.records(count, options)
  options = options or {}
  local records, slow, stretches = {}, {}, count // STRETCH
  for stretch = 1, stretches do
    local heap_bytes = 12000000000 + stretch * 7919 % 1000 * 3000000
    local is_slow, last = stretch % (options.slow_every or 4) == 0, stretch * STRETCH
    local peak_bytes = stretch == stretches // 3 and 4 * heap_bytes or nil
    local pause_ms = 2 + stretch * 31 % 17 / 16
    for _, fields in ipairs {
      { times = STRETCH - 4, pause_ms = pause_ms },
      { times = 2, pause_ms = is_slow and 20 + stretch % 13 or pause_ms },
      { gen = 1, pause_ms = 4 * pause_ms, before_bytes = peak_bytes },
      { gen = 2, pause_ms = 50 * pause_ms },
    } do
      fields.process = options.process
      records[#records + 1] = gc(heap_bytes, fields)
    end
    if is_slow then
      table.insert(slow, last - 3)
      table.insert(slow, last - 2)
    end
  end
  return records, slow, stretches // 3 * STRETCH - 1
end

---@param html string A report on one process.
---@param title string A chart's.
---@return table<integer, true> indexes The GCs that its points lead to.
function long_run.drawn(html, title)
  local indexes = {}
  local chart = html:match("<h3>" .. title .. "</h3>(.-)</figure>")
  for index in chart:gmatch('href="#p%d+%-gc(%d+)"') do
    indexes[tonumber(index)] = true
  end
  return indexes
end

return long_run
