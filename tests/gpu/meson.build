# Without a GPU these are skipped. bin/gpu-ci takes them to a machine that has one.
random_run = executable(
  'random-run',
  files('../random/vulkan.cpp', 'random_run.cpp'),
  dependencies: [random_programs_dep, spinir_pipe_dep],
  override_options: quick_to_build,
)
cuda_test = executable(
  'cuda-test',
  files(
    'agreement.cpp',
    'code_test.cpp',
    'commands_test.cpp',
    'emulation.cpp',
    'images_test.cpp',
    'matrices_test.cpp',
    'resources_test.cpp',
    'rig.cpp',
  ),
  dependencies: [spinir_pipe_dep, test_support_dep, gtest_dep],
  override_options: quick_to_build,
)
test('cuda-emulated', cuda_test, args: '--gtest_filter=Emulated*', protocol: 'gtest', timeout: 300)
test('gpu-code', cuda_test, args: '--gtest_filter=Code.*:Matrices.*', protocol: 'gtest', timeout: 300)

clang = find_program('clang-15', required: false)
llvm_spirv = find_program('llvm-spirv-15', required: false)
gpu_kernels = []
if clang.found() and llvm_spirv.found()
  clang_flags = ['-target', 'spir64', '-cl-std=CL2.0', '-O1', '-emit-llvm', '-Xclang', '-no-opaque-pointers']
  bitcode = custom_target(
    input: 'kernels.cl',
    output: 'kernels.bc',
    command: [clang, clang_flags, '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )
  gpu_kernels += custom_target(input: bitcode, output: 'kernels.spv', command: [llvm_spirv, '@INPUT@', '-o', '@OUTPUT@'])
endif

foreach name : ['clspv', 'cuda', 'programs', 'random', 'shared_cases', 'work_graphs']
  test(
    'gpu-' + name,
    python,
    args: [python_test_args, files('test_@0@.py'.format(name))],
    env: test_kernels_environment + {
      'PYTHONPATH': [meson.current_source_dir() / '../tools', meson.current_source_dir() / '../clspv'],
      'WRAP_LIBRARIES': wrap_libraries_dir,
      'SPINIR_RUN': spinir_run.full_path(),
      'SPIRV2NIR': spirv2nir.full_path(),
      'RANDOM_RUN': random_run.full_path(),
      'CUDA_TEST': cuda_test.full_path(),
      'MATH_TEST': math_test.full_path(),
      'VULKAN_KERNELS_TEST': vulkan_kernels_test.full_path(),
      'GPU_KERNELS': gpu_kernels.length() > 0 ? gpu_kernels[0].full_path() : '',
      'SPINIR_GPU_PROGRAMS': '1',
    },
    depends: [spinir_run, spirv2nir, random_run, cuda_test, math_test, gpu_kernels, wrap_libraries] + vulkan_kernels_parts,
    protocol: 'tap',
    timeout: 600,
  )
endforeach
