pipe_test = executable(
  'pipe-test',
  files('buffer_pool_test.cpp', 'disk_cache_test.cpp', 'pipe_test.cpp', 'stream_queue_test.cpp'),
  dependencies: [spinir_pipe_dep, test_support_dep, gtest_dep],
)
test('pipe', pipe_test, protocol: 'gtest')
