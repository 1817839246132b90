std = "lua54"
max_line_length = 100

for _, folder in ipairs { "lua", "scripts", "examples" } do
  files[folder] = { read_globals = { "gcmon" } }
end
files["**/*_spec.lua"] = { std = "+busted" }
files[".luacheckrc"] = { std = "+luacheckrc" }
