wrap_libraries = []
wrap_clang = find_program('clang-15', required: false)
wrap_llvm_spirv = find_program('llvm-spirv-15', required: false)
if wrap_clang.found() and wrap_llvm_spirv.found()
  flags = ['-target', 'spir64', '-cl-std=CL2.0', '-fno-discard-value-names', '-emit-llvm', '-Xclang', '-no-opaque-pointers']
  foreach build : [['functions.cl', '-O0'], ['functions.cl', '-O2'], ['../../examples/wrap/vignette.cl', '-O2']]
    bitcode = custom_target(
      input: build[0],
      output: '@BASENAME@' + build[1] + '.bc',
      depend_files: files('../../examples/wrap/allocation.inc'),
      command: [wrap_clang, flags, build[1], '-c', '@INPUT@', '-o', '@OUTPUT@'],
    )
    wrap_libraries += custom_target(
      input: bitcode,
      output: '@BASENAME@.spv',
      command: [wrap_llvm_spirv, '@INPUT@', '-o', '@OUTPUT@'],
    )
  endforeach
endif
wrap_libraries_dir = meson.current_build_dir()

clspv_environment = {
  'PYTHONPATH': meson.current_source_dir() / '../tools',
  'SPINIR_RUN': spinir_run.full_path(),
  'SPIRV2NIR': spirv2nir.full_path(),
  'SPIRV_GRAMMARS': spirv_grammar_dir,
  'WRAP_LIBRARIES': wrap_libraries_dir,
}
clspv_depends = [spinir_run, spirv2nir, wrap_libraries]
if with_vulkan
  old_vulkan = shared_library(
    'old-vulkan',
    'old_vulkan.cpp',
    dependencies: [vulkan_headers_dep.partial_dependency(compile_args: true, includes: true), dependency('dl')],
  )
  clspv_environment += {
    'OLD_VULKAN': old_vulkan.full_path(),
    'REAL_VULKAN': vulkan_dep.get_variable('libdir') / 'libvulkan.so.1',
  }
  clspv_depends += old_vulkan
endif

clspv_tests = {'duties': ['duties', {}], 'reflection': ['reflection', {}], 'wrap': ['wrap', {}]}
# Other programs cannot load a sanitised driver.
if with_opencl_loader and not sanitized
  foreach device : ['interp', 'vulkan']
    variables = {
      'OCL_ICD_VENDORS': opencl_dir + '/',
      'OPENCL_LOADER': opencl_loader_dep[0].get_variable('libdir') / 'libOpenCL.so.1',
      'SPINIR_DEVICE': device,
    }
    clspv_tests += {'opencl-' + device: ['opencl', variables]}
  endforeach
  clspv_depends += opencl_driver
endif

foreach name, run : clspv_tests
  test(
    'clspv-' + name,
    python,
    args: [python_test_args, files('test_@0@.py'.format(run[0]))],
    env: clspv_environment + run[1],
    depends: clspv_depends,
    protocol: 'tap',
    timeout: 600,
  )
endforeach
