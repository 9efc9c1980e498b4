nir_file_test = executable(
  'nir-file-test',
  files('eval.cpp', 'file_test.cpp', 'round_trip.cpp'),
  dependencies: [spinir_interp_dep, test_support_dep, gtest_dep],
)
test('nir-files', nir_file_test, protocol: 'gtest')
