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

static = get_option('static_executable')
lua = dependency('lua5.4', 'lua-5.4', 'lua', version: ['>=5.4', '<5.5'], static: static)
libuv = dependency(static ? 'libuv-static' : 'libuv', static: static)
libyaml = dependency('yaml-0.1', static: static)
unistring = cc.find_library('unistring', static: static)
threads = dependency('threads')
core_dependencies = [lua, libuv, unistring, threads, cc.find_library('m')]

lua_program = find_program('lua5.4', 'lua', native: true)
public_headers = include_directories('include')
all_headers = include_directories('include', 'src')

# Each folder adds its own files and libraries to these.
library_sources = []
library_dependencies = core_dependencies
foreach part : 'base nettrace gc attach engine monitor output sinks script host'.split()
  subdir('src' / part)
endforeach

# Every symbol is within reach here, for the unit tests.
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

# Hidden symbols of an archive would still clash with a program's own, so they are made local.
joined_object = custom_target(
  output: 'gcmon-joined.o',
  input: internals_library,
  command: [cc.cmd_array(), '-r', '-nostdlib', '-Wl,--whole-archive', '@INPUT@', '-o', '@OUTPUT@'],
)
sealed_object = custom_target(
  output: 'gcmon.o',
  input: joined_object,
  command: [find_program('objcopy'), '--localize-hidden', '@INPUT@', '@OUTPUT@'],
)
gcmon_archive = static_library('gcmon', sealed_object, install: not static)
gcmon_static_dep = declare_dependency(
  link_with: gcmon_archive,
  include_directories: public_headers,
  dependencies: library_dependencies,
)

# The command line can reach only the public API, and brings its own copy of the utilities.
subdir('src/cli')
gcmon_lua = executable(
  'gcmon-lua',
  cli_sources + utility_sources,
  include_directories: all_headers,
  dependencies: [gcmon_static_dep, libyaml],
  link_args: static ? ['-static', '-Wl,--gc-sections'] : [],
  install: true,
)
if static
  subdir_done()
endif

# Debian's archives of libevent cannot go into a shared library.
shared_dependencies = core_dependencies + [
  dependency('libevent_extra', static: false),
  dependency('libevent_core', static: false),
  cc.find_library('dl', required: false),
]
gcmon_library = shared_library(
  'gcmon',
  objects: internals_library.extract_all_objects(recursive: false),
  dependencies: shared_dependencies,
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
gcmon_dep = declare_dependency(link_with: gcmon_library, include_directories: public_headers)
meson.override_dependency('gcmon', gcmon_dep)
subdir('packaging')

cmocka = dependency('cmocka', required: get_option('tests').disable_auto_if(meson.is_subproject()))
if cmocka.found()
  foreach area : ['base', 'reader', 'attach', 'sinks', 'cli', 'host']
    subdir('tests/unit' / area)
  endforeach
  subdir('examples/embed')
  subdir('tests/bench')
  subdir('tests/bench/embed')
  subdir('tools')
endif
