library_sources += files('buffer.c', 'embedded.c', 'error.c', 'text.c', 'thread.c')
library_sources += custom_target(
  'embedded_files',
  input: meson.project_source_root() / 'tools/embed.lua',
  output: 'embedded_files.c',
  depfile: 'embedded_files.d',
  command: [
    find_program('lua5.4', 'lua', native: true),
    '@INPUT@',
    meson.project_source_root(),
    '@OUTPUT@',
    '@DEPFILE@',
  ],
)
