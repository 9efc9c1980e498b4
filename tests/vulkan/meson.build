layer_environment = {'VK_ADD_LAYER_PATH': layer_dir}
vulkan_test = executable(
  'vulkan-test',
  files('device_test.cpp', 'layer_test.cpp', 'target_test.cpp'),
  dependencies: [spinir_pipe_dep, vulkan_target_dep, test_support_dep, gtest_dep],
)
test('vulkan', vulkan_test, env: layer_environment, depends: layer, protocol: 'gtest', timeout: 300)

# Meson puts this directory on every test's library path, so the mock must not have the loader's name here.
mock_vulkan = shared_library(
  'mock-vulkan',
  'mock_vulkan.cpp',
  dependencies: vulkan_headers_dep.partial_dependency(compile_args: true, includes: true),
)
draw = executable(
  'draw-shaders',
  files('draw/draw.cpp', 'draw/inputs.cpp', 'draw/main.cpp', 'draw/partners.cpp'),
  dependencies: [spinir_pipe_dep, vulkan_target_dep, test_support_dep],
)
run_stages = executable(
  'run-stages',
  'run_stages.cpp',
  dependencies: [spinir_pipe_dep, vulkan_target_dep, test_support_dep],
)
vulkan_tests = ['device', 'draw', 'work_graphs']
# Other programs cannot load a sanitised layer, and umockdev must be loaded ahead of the sanitiser.
if not sanitized
  vulkan_tests += ['loader', 'applications', 'stages']
endif
foreach name : vulkan_tests
  test(
    'vulkan-' + name,
    python,
    args: [python_test_args, files('test_@0@.py'.format(name))],
    env: layer_environment + {
      'PYTHONPATH': meson.current_source_dir() / '../tools',
      'SPINIR_RUN': spinir_run.full_path(),
      'SPIRV2NIR': spirv2nir.full_path(),
      'DRAW': draw.full_path(),
      'RUN_STAGES': run_stages.full_path(),
      'MOCK_VULKAN': mock_vulkan.full_path(),
    },
    depends: [spinir_run, spirv2nir, draw, run_stages, layer, mock_vulkan],
    protocol: 'tap',
    timeout: 600,
  )
endforeach
