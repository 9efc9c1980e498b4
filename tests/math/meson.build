math_test = executable(
  'math-test',
  files('evaluate_test.cpp'),
  dependencies: [spinir_core_dep, gtest_dep, test_support_dep],
)
test('math', math_test, protocol: 'gtest')
