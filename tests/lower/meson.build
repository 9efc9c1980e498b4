lower_test = executable(
  'lower-test',
  files(
    'analysis_test.cpp',
    'arithmetic_test.cpp',
    'constants_test.cpp',
    'control_flow_test.cpp',
    'corpus_test.cpp',
    'programs_test.cpp',
  ),
  dependencies: [spinir_interp_dep, test_support_dep, gtest_dep],
)
test('lower', lower_test, protocol: 'gtest', timeout: 300)
