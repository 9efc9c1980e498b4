# The runner finds each module, and each kernel's source, in this directory of the build.
benchmark_programs = []
foreach name : [
  'bitonic_sort',
  'black_scholes',
  'convolution',
  'copy',
  'histogram',
  'matmul',
  'nbody',
  'reduce',
  'scan',
  'spmv',
  'stencil',
  'transpose',
]
  source = files('kernels' / name + '.cl')
  flags = ['-target', 'spir64', '-cl-std=CL1.2', '-O2', '-emit-llvm', '-Xclang', '-no-opaque-pointers']
  bitcode = custom_target(input: source, output: name + '.bc', command: [clang, flags, '-c', '@INPUT@', '-o', '@OUTPUT@'])
  benchmark_programs += [
    import('fs').copyfile(source),
    custom_target(input: bitcode, output: name + '.cl.spv', command: [llvm_spirv, '@INPUT@', '-o', '@OUTPUT@']),
  ]
endforeach
foreach name : ['convolution', 'cooperative_matmul', 'fft', 'matmul', 'nbody', 'scan']
  benchmark_programs += custom_target(
    input: 'shaders' / name + '.comp',
    output: name + '.comp.spv',
    command: [glslang, '--quiet', '--target-env', 'vulkan1.3', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach

# The host's time goes to the problems.
benchmark_problems = static_library('benchmark-problems', 'measure.cpp', 'problems.cpp', dependencies: spinir_core_dep)
gpu_bench = executable(
  'gpu-bench',
  files('main.cpp', 'on_opencl.cpp', 'on_pipe.cpp', 'on_vulkan.cpp'),
  include_directories: test_support_includes,
  link_with: benchmark_problems,
  dependencies: [spinir_pipe_dep, tools_common_dep, vulkan_headers_dep],
  override_options: quick_to_build,
)
alias_target('gpu-benchmarks', gpu_bench, benchmark_programs)
test(
  'gpu-benchmarks',
  gpu_bench,
  args: ['--small', 'interp', meson.current_build_dir()],
  depends: benchmark_programs,
  timeout: 300,
)
