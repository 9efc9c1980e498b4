opt_test = executable(
  'opt-test',
  files('corpus_test.cpp', 'limits_test.cpp', 'rules_test.cpp'),
  files('../../src/tools/spinir-scaling/families.cpp'),
  dependencies: [spinir_core_dep, test_support_dep, gtest_dep, threads_dep],
)
test('opt', opt_test, protocol: 'gtest', timeout: 300)
