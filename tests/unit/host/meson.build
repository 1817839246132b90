foreach name : ['host', 'number', 'queue']
  test(name, executable(name + '_test', name + '_test.c', dependencies: [internals, cmocka]))
endforeach
