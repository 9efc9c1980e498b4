graph_dispatches = custom_target(
  input: 'dispatches.comp',
  output: 'dispatches.spv',
  command: [glslang, '--quiet', '--target-env', 'vulkan1.3', '@INPUT@', '-o', '@OUTPUT@'],
)
graph_bench = executable('graph-bench', 'main.cpp', dependencies: [spinir_pipe_dep, tools_common_dep])
alias_target('graph-benchmark', graph_bench, graph_dispatches)
test(
  'graph-benchmark',
  graph_bench,
  args: ['interp', '3000', '1', files('../../examples/graphs/reduce.spvasm'), graph_dispatches],
)
