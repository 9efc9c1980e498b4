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
  objects: vtn_test.extract_objects('cases.cpp', 'sketch.cpp'),
  dependencies: [spinir_pipe_dep, gtest_dep, test_support_dep],
)
test('math', math_test, protocol: 'gtest', timeout: 300)
