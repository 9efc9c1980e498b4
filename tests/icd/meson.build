vulkan_prefix = vulkan_dep.get_variable('prefix')
glslang_deps = []
foreach name : ['glslang', 'glslang-default-resource-limits']
  glslang_deps += cpp.find_library(name, dirs: vulkan_prefix / 'lib', required: false)
endforeach
if not glslang_deps[1].found()
  subdir_done()
endif

icd_test = executable(
  'icd-test',
  files(
    'command_test.cpp',
    'descriptor_test.cpp',
    'device_test.cpp',
    'driver_test.cpp',
    'glsl.cpp',
    'graph_test.cpp',
    'image_test.cpp',
    'message_test.cpp',
    'pipeline_test.cpp',
    'shader_test.cpp',
  ),
  cpp_args: ['-Wno-missing-field-initializers', '-DVK_ENABLE_BETA_EXTENSIONS'],
  dependencies: [vulkan_dep, glslang_deps, test_support_dep, gtest_dep],
  override_options: quick_to_build,
)
icd_environment = {
  'SPINIR_DEVICE': 'interp',
  'VK_DRIVER_FILES': icd_manifest,
  'VK_LAYER_PATH': vulkan_prefix / 'share/vulkan/explicit_layer.d',
  'VK_LOADER_LAYERS_DISABLE': '~implicit~',
  'LD_LIBRARY_PATH': vulkan_prefix / 'lib',
}
test('icd', icd_test, env: icd_environment, depends: icd, protocol: 'gtest', timeout: 300)
if not sanitized
  test(
    'icd-vulkaninfo',
    python,
    args: [python_test_args, files('test_vulkaninfo.py')],
    env: icd_environment,
    depends: icd,
    protocol: 'tap',
  )
endif
