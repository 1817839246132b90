test('text', executable('text_test', 'text_test.c', dependencies: [internals, cmocka]))
