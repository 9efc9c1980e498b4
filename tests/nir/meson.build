nir_file_test = executable(
  'nir-file-test',
  files('file_test.cpp', 'round_trip.cpp'),
  dependencies: [spinir_core_dep, test_support_dep, gtest_dep],
)
test('nir-files', nir_file_test, protocol: 'gtest')
