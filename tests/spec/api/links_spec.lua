local files = require("support.files")
local t = require("support")
local uv = require("luv")

local function prose_of(path)
  return (t.read(path):gsub("\n```.-\n```", ""))
end

--- As GitHub derives them from headings.
local function anchors_of(path)
  local anchors = {}
  for heading in ("\n" .. prose_of(path)):gmatch("\n#+ ([^\n]+)") do
    anchors[heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-")] = true
  end
  return anchors
end

it("every link in the manual leads to a file, and to a heading in it", function()
  local pages, broken, count = t.check { "sh", "-c", "ls *.md docs/*.md", cwd = t.root }, {}, 0
  for _, page in ipairs(files.lines(pages)) do
    local path = t.root .. "/" .. page
    for link in prose_of(path):gsub("`[^`\n]*`", "code"):gmatch("%]%(([^):]+)%)") do
      local file, anchor = link:match("^([^#]*)#?(.*)")
      local target = file == "" and path or path:match("^.*/") .. file
      if not uv.fs_stat(target) or anchor ~= "" and not anchors_of(target)[anchor] then
        table.insert(broken, page .. ": " .. link)
      end
      count = count + 1
    end
  end
  assert.is_true(count > 50)
  assert.are.same({}, broken)
end)
