# The command line uses these too.
utilities = static_library(
  'gcmon-utilities',
  files('buffer.c', 'error.c', 'folders.c', 'text.c'),
  include_directories: all_headers,
  gnu_symbol_visibility: 'hidden',
  pic: true,
).extract_all_objects(recursive: false)

library_sources += files('embedded.c', 'thread.c', 'version.c')
library_sources += custom_target(
  'embedded_files',
  input: meson.project_source_root() / 'tools/embed.lua',
  output: 'embedded_files.c',
  depfile: 'embedded_files.d',
  command: [
    lua_program,
    '@INPUT@',
    meson.project_source_root(),
    '@OUTPUT@',
    '@DEPFILE@',
  ],
)
