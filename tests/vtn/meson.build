vtn_test = executable(
  'vtn-test',
  files('capabilities_test.cpp', 'cases.cpp', 'file_test.cpp', 'limits_test.cpp', 'sketch.cpp', 'translate.cpp'),
  dependencies: [spinir_core_dep, test_support_dep, gtest_dep, threads_dep],
)
test('vtn', vtn_test, protocol: 'gtest')
