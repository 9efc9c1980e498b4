pipe_test = executable('pipe-test', 'pipe_test.cpp', dependencies: [spinir_pipe_dep, gtest_dep])
test('pipe', pipe_test, protocol: 'gtest')
