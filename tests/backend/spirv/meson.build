spirv_backend_test = executable(
  'spirv-backend-test',
  files('corpus_test.cpp', 'file_test.cpp', 'judge.cpp', 'limits_test.cpp', 'nir_test.cpp', 'outputs.cpp'),
  dependencies: [tools_common_dep, vtn_cases_dep, gtest_dep],
)
test('spirv-backend', spirv_backend_test, protocol: 'gtest', timeout: 300)
subdir('kernels')
