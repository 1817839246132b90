project(
  'gcmon-lua',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGCMON_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla'),
  language: 'c',
)

# A static executable takes every library statically.
static = get_option('static_executable')
lua = dependency('lua5.4', 'lua-5.4', 'lua', version: ['>=5.4', '<5.5'], static: static)
libuv = dependency(static ? 'libuv-static' : 'libuv', static: static)
libyaml = dependency('yaml-0.1', static: static)
unistring = cc.find_library('unistring', static: static)

public_headers = include_directories('include')
all_headers = include_directories('include', 'src')

# Each folder adds its own files and libraries to these.
library_sources = []
library_dependencies = [lua, libuv, unistring, dependency('threads'), cc.find_library('m')]
foreach part : ['base', 'nettrace', 'gc', 'attach', 'engine', 'output', 'sinks', 'script', 'host']
  subdir('src' / part)
endforeach

# Every symbol is within reach here, for the executable and the tests.
internals_library = static_library(
  'gcmon-internals',
  library_sources,
  include_directories: all_headers,
  dependencies: library_dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
internals = declare_dependency(
  link_with: internals_library,
  include_directories: all_headers,
  dependencies: library_dependencies,
)

# Sets cli_sources.
subdir('src/cli')
if cli_sources.length() > 0
  gcmon_lua = executable(
    'gcmon-lua',
    cli_sources,
    dependencies: [internals, libyaml],
    link_args: static ? ['-static'] : [],
    install: true,
  )
endif

cmocka = dependency('cmocka', required: get_option('tests').disable_auto_if(meson.is_subproject()))
if cmocka.found()
  foreach area : ['base', 'reader', 'attach', 'sinks', 'cli', 'host']
    subdir('tests/unit' / area)
  endforeach
  subdir('tests/bench')
  subdir('tools')
endif
