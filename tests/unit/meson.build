cmocka = dependency('cmocka')
foreach name, helpers : {
  'analysis': [],
  'bounds': [],
  'drm': [],
  'engine': ['mock_executor.c'],
  'nights': ['mock_executor.c'],
  'places': [],
  'ring': [],
  'signals': ['mock_executor.c'],
  'simulation': ['mock_executor.c'],
  'spill': [],
  'text': [],
}
  test(name, executable('test-' + name, name + '.c', helpers, dependencies: [host, cmocka]), timeout: 600)
endforeach
