vtn_cases = static_library(
  'vtn-cases',
  files('cases.cpp', 'sketch.cpp', 'translate.cpp'),
  dependencies: [spinir_core_dep, test_support_dep],
)
vtn_cases_dep = declare_dependency(link_with: vtn_cases, dependencies: test_support_dep)
vtn_test = executable(
  'vtn-test',
  files('capabilities_test.cpp', 'file_test.cpp', 'limits_test.cpp'),
  dependencies: [spinir_core_dep, vtn_cases_dep, gtest_dep, threads_dep],
)
test('vtn', vtn_test, protocol: 'gtest')
