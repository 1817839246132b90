cgroup_fixtures = '-DFIXTURES="@0@"'.format(meson.project_source_root() / 'tests/fixtures/cgroups')

foreach name : ['cgroup', 'identity', 'protocol']
  program = executable(
    name + '_test',
    name + '_test.c',
    c_args: cgroup_fixtures,
    dependencies: [internals, cmocka],
  )
  test('attach-' + name, program)
endforeach
