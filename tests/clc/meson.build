clc_test = executable(
  'clc-test',
  files('compiler_test.cpp'),
  dependencies: [spinir_clc_dep, test_support_dep, gtest_dep],
)
test('opencl-compiler', clc_test, protocol: 'gtest', timeout: 120)
