# These link the shared library, so they see what a driver sees.
api_test = executable(
  'api-test',
  files('api_test.cpp', 'walk_test.cpp'),
  include_directories: spinir_includes,
  link_with: spinir_shared,
  dependencies: [gtest_dep, test_support_dep, threads_dep],
)
test('api', api_test, protocol: 'gtest', timeout: 120)
