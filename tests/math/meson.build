math_test = executable(
  'math-test',
  files(
    'accuracy.cpp',
    'evaluate_test.cpp',
    'glsl_test.cpp',
    'integer_test.cpp',
    'link_test.cpp',
    'opencl_float_test.cpp',
    'opencl_geometry_test.cpp',
    'program_test.cpp',
    'runner.cpp',
  ),
  dependencies: [spinir_pipe_dep, gtest_dep, vtn_cases_dep],
)
test('math', math_test, protocol: 'gtest', timeout: 300)
