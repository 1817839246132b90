foreach name : ['metrics', 'webhook_body']
  test(
    'sinks/' + name,
    executable(name + '_test', name + '_test.c', dependencies: [internals, cmocka]),
  )
endforeach
