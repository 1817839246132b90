-- gcmon.config: what the flags and the configuration file chose. settings.lua has checked them.
local native = require("gcmon.native")
local words = require("gcmon.host.words")

---@type table<string, string>, string[], table<string, string>
local given, file_columns, theme = {}, {}, {}
local settings, has_many = native.settings()
for _, setting in ipairs(settings) do
  local key, value = setting[1], setting[2]
  if key == "config.column" then
    file_columns[#file_columns + 1] = value
  elseif key:find("^config%.theme%.") then
    theme[key:match("[^.]*$")] = value
  else
    given[key] = value
  end
end

local format = given.format or "table"
local heeds_file = format == "table" or given["config.tables_only"] ~= "true"

-- --columns either replaces the usual columns or, where all its names start with +, adds to them.
---@type string[]?, string[]
local flag_columns, added_columns = nil, {}
if given.columns then
  local adds = given.columns:find("^%s*%+")
  flag_columns = not adds and {} or nil
  for number, name in ipairs(words.split(given.columns)) do
    (flag_columns or added_columns)[number] = name:gsub("^%+%s*", "")
  end
end

---@class gcmon.Config
---@field format "table"|"json"|"csv"
---@field columns? string[] From --columns or else the file.
---@field min_pause_ms? number Shorter pauses get no row.
---@field stats_timer_ms? number How often to print the heap stats.
---@field theme table<string, string> Styles, by the names that the file uses.
---@field color boolean Whether gcmon.style gives colour.
---@field keys boolean Whether keys are read.
---@field many boolean Whether more than one process may come.
---@field dumps boolean Whether --dump-dir allows dumps.
local config = {
  format = format,
  columns = flag_columns or heeds_file and file_columns[1] and file_columns or nil,
  min_pause_ms = tonumber(given.min_pause_ms or heeds_file and given["config.min_pause_ms"] or ""),
  stats_timer_ms = tonumber(given["config.stats_timer"] or ""),
  theme = theme,
  color = given.color == "true" and format == "table" and theme.use_plain_text ~= "true",
  keys = given.keys == "true",
  many = has_many,
  dumps = given.dump_dir ~= nil,
}
theme.use_plain_text = nil

local MAY_BE_NIL = { columns = true, min_pause_ms = true, stats_timer_ms = true }
setmetatable(config, {
  __index = function(_, name)
    if not MAY_BE_NIL[name] then
      words.refuse("gcmon.config has no field", name, config, MAY_BE_NIL)
    end
  end,
})

return {
  config = config,
  flag_columns = flag_columns,
  added_columns = added_columns,
  where = given.where,
}
