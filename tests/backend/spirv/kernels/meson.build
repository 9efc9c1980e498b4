kernel_clang = find_program('clang-15', required: false)
kernel_llvm_spirv = find_program('llvm-spirv-15', required: false)
test_kernels = []
test_kernels_environment = {}
if kernel_clang.found() and kernel_llvm_spirv.found()
  flags = ['-target', 'spir64', '-cl-std=CL2.0', '-O1', '-fno-discard-value-names', '-emit-llvm']
  foreach name : ['arithmetic', 'features']
    bitcode = custom_target(
      input: name + '.cl',
      output: name + '.bc',
      command: [kernel_clang, flags, '-Xclang', '-no-opaque-pointers', '-c', '@INPUT@', '-o', '@OUTPUT@'],
    )
    test_kernels += custom_target(
      input: bitcode,
      output: name + '.spv',
      command: [kernel_llvm_spirv, '@INPUT@', '-o', '@OUTPUT@'],
    )
  endforeach
  test_kernels_environment = {'SPINIR_TEST_KERNELS': meson.current_build_dir()}
endif

vulkan_kernels_test = executable(
  'vulkan-kernels-test',
  files('../../../random/seeds.cpp', '../judge.cpp', 'modules_test.cpp', 'results_test.cpp', 'runs.cpp'),
  dependencies: [random_programs_dep, spinir_pipe_dep, test_support_dep, gtest_dep],
  override_options: quick_to_build,
)
vulkan_kernels_parts = [vulkan_kernels_test, test_kernels]
test(
  'vulkan-kernels',
  vulkan_kernels_test,
  env: test_kernels_environment,
  depends: test_kernels,
  protocol: 'gtest',
  timeout: 600,
)
