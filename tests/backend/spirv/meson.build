spirv_backend_test = executable(
  'spirv-backend-test',
  files('corpus_test.cpp', 'file_test.cpp', 'judge.cpp', 'nir_test.cpp', 'outputs.cpp'),
  objects: vtn_test.extract_objects('cases.cpp', 'sketch.cpp', 'translate.cpp'),
  dependencies: [tools_common_dep, test_support_dep, gtest_dep],
)
test('spirv-backend', spirv_backend_test, protocol: 'gtest', timeout: 300)
