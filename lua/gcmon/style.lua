-- Colour for terminals, in Spectre.Console's words: "bold #8a6000", "white on red", "i skyblue1".

-- The SGR code of each. Those that are "" change nothing.
local DECORATIONS = {
  default = "",
  none = "",
  bold = "1",
  b = "1",
  dim = "2",
  italic = "3",
  i = "3",
  underline = "4",
  u = "4",
  blink = "5",
  slowblink = "5",
  rapidblink = "6",
  invert = "7",
  reverse = "7",
  conceal = "8",
  strikethrough = "9",
  strike = "9",
  s = "9",
}

local BASIC_COLOURS = {
  black = 0,
  maroon = 1,
  green = 2,
  olive = 3,
  navy = 4,
  purple = 5,
  teal = 6,
  silver = 7,
  grey = 8,
  gray = 8,
  red = 9,
  lime = 10,
  yellow = 11,
  blue = 12,
  fuchsia = 13,
  magenta = 13,
  aqua = 14,
  cyan = 14,
  white = 15,
}

local FOREGROUND, BACKGROUND = 38, 48
local RESET = "\27[0m"
local MOST_REMEMBERED = 512

---@param word string
---@return string?
local function nearest_word(word)
  local words = { "on" }
  for _, names in ipairs { DECORATIONS, BASIC_COLOURS, (require("gcmon.palette")) } do
    for name in pairs(names) do
      words[#words + 1] = name
    end
  end
  table.sort(words)
  return gcmon.nearest(word, words)
end

---@param word string In lower case.
---@return string? parameters What follows 38 or 48 in an SGR escape.
---@return string? problem
local function parse_colour(word)
  if word:find("^#") then
    local digits = word:match("^#(%x%x%x%x%x%x)$")
      or (word:match("^#(%x%x%x)$") or ""):gsub(".", "%0%0")
    local rgb = tonumber(digits, 16)
    if not rgb then
      return nil, ("'%s' is no colour: write #rrggbb, with six hex digits"):format(word)
    end
    return ("2;%d;%d;%d"):format(rgb >> 16, rgb >> 8 & 255, rgb & 255)
  elseif word:find("^rgb%(") then
    local red, green, blue = word:match("^rgb%((%d+),(%d+),(%d+)%)$")
    if not red or math.max(red + 0.0, green + 0.0, blue + 0.0) > 255 then
      return nil, ("'%s' is no colour: write rgb(r,g,b), each from 0 to 255"):format(word)
    end
    return ("2;%d;%d;%d"):format(red, green, blue)
  elseif word:find("^%d+$") then
    if tonumber(word) > 255 then
      return nil, ("'%s' is no colour: the palette runs from 0 to 255"):format(word)
    end
    return ("5;%d"):format(word)
  end

  local number = BASIC_COLOURS[word] or require("gcmon.palette")[word]
  if not number then
    return nil, ("'%s' is no colour or style; did you mean '%s'?"):format(word, nearest_word(word))
  end
  return "5;" .. number
end

---@class gcmon.Style
---@overload fun(text: any, spec?: string): string
local style = {}

---@param spec string Such as "bold white on #8a6000", in any letter case.
---@return string? escape Switches the style on; "" if it changes nothing.
---@return string? problem Why there is none.
function style.parse(spec)
  local words = spec:lower():gsub("rgb%s*%b()", function(rgb)
    return (rgb:gsub("%s", ""))
  end)
  local codes, colours, layer, previous = {}, {}, FOREGROUND, nil

  for word in words:gmatch("%S+") do
    if word == "on" then
      layer = BACKGROUND
    elseif DECORATIONS[word] then
      codes[#codes + 1] = DECORATIONS[word] ~= "" and DECORATIONS[word] or nil
    else
      local colour, problem = parse_colour(word)
      if not colour then
        return nil, problem
      elseif colours[layer] then
        local advice = "keep one, or put 'on' before the background"
        return nil, ("'%s' and '%s' are both colours: %s"):format(colours[layer], word, advice)
      end
      colours[layer] = word
      codes[#codes + 1] = layer .. ";" .. colour
    end
    previous = word
  end

  if previous == "on" then
    return nil, "'on' needs a background colour after it"
  end
  return #codes > 0 and "\27[" .. table.concat(codes, ";") .. "m" or ""
end

local escapes, remembered = {}, 0

-- The spec is checked with colour off too, so that a typo shows in a test and not on a terminal.
local function apply(_, text, spec)
  local escape = escapes[spec or ""]
  if not escape then
    local problem
    escape, problem = style.parse(spec or "")
    if not escape then
      error(problem, 2)
    elseif remembered == MOST_REMEMBERED then
      escapes, remembered = {}, 0
    end
    escapes[spec or ""], remembered = escape, remembered + 1
  end

  text = tostring(text)
  return escape ~= "" and gcmon.config.color and escape .. text .. RESET or text
end

setmetatable(style --[[@as table]], { __call = apply })
return style
