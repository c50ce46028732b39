cmocka = dependency('cmocka')
foreach name, helpers : {
  'analysis': [],
  'engine': ['mock_executor.c'],
  'ring': [],
  'simulation': ['mock_executor.c'],
  'text': [],
}
  test(name, executable('test-' + name, name + '.c', helpers, dependencies: [host, cmocka]), timeout: 600)
endforeach
