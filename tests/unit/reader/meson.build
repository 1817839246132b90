# The fuzzer's harness is compiled here too, so that it cannot fall behind.
reading = static_library('reading', 'reading.c', '../../fuzz/reader_fuzz.c', dependencies: internals)
foreach name : ['map', 'properties', 'reader']
  test(
    'reader/' + name,
    executable(name + '_test', name + '_test.c', link_with: reading, dependencies: [internals, cmocka]),
    workdir: meson.project_source_root(),
  )
endforeach
