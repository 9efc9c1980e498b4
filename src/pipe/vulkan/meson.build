# The loader is opened at run time, so only its headers count. Vulkan's structures leave unnamed members zero.
vulkan_headers_dep = declare_dependency(
  compile_args: '-Wno-missing-field-initializers',
  dependencies: [vulkan_dep.partial_dependency(compile_args: true, includes: true), spinir_core_dep],
)
vulkan_registry_inputs = [files('registry.py'), vulkan_dep.get_variable('prefix') / 'share/vulkan/registry/vk.xml']
vulkan_registry = custom_target(
  input: ['registry.cpp.mako', vulkan_registry_inputs],
  output: 'registry.cpp',
  command: spirv_generator,
  depend_files: spirv_grammar,
)
vulkan_target = static_library(
  'spinir-vulkan-target',
  [files('target.cpp'), vulkan_registry],
  dependencies: vulkan_headers_dep,
  pic: true,
)
vulkan_target_dep = declare_dependency(link_with: vulkan_target, dependencies: vulkan_headers_dep)

pipe_vulkan = static_library(
  'spinir-pipe-vulkan',
  files(
    'context.cpp',
    'device.cpp',
    'formats.cpp',
    'instance.cpp',
    'kernels.cpp',
    'launch.cpp',
    'recorder.cpp',
    'render_nodes.cpp',
    'resources.cpp',
    'shader.cpp',
    'texel_types.cpp',
    'transfer.cpp',
  ),
  dependencies: [vulkan_target_dep, drm_dep, dependency('dl')],
  pic: true,
)
pipe_deps += declare_dependency(link_with: pipe_vulkan)
pipe_args += '-DSPINIR_VULKAN'
