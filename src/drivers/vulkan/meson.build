icd_generated = []
foreach name : ['capabilities.h', 'capabilities.cpp', 'entry_points.h', 'entry_points.cpp']
  icd_generated += custom_target(
    input: ['templates' / name + '.mako', vulkan_registry_inputs, 'offer.py', 'extensions.txt'],
    output: name,
    command: spirv_generator,
    depend_files: spirv_grammar,
  )
endforeach

icd_sources = files(
  'addresses.cpp',
  'command_buffer.cpp',
  'compute_commands.cpp',
  'descriptor_layout.cpp',
  'descriptor_set.cpp',
  'device.cpp',
  'dispatch.cpp',
  'features.cpp',
  'formats.cpp',
  'graph_commands.cpp',
  'graph_pipeline.cpp',
  'image.cpp',
  'instance.cpp',
  'memory.cpp',
  'message.cpp',
  'physical_device.cpp',
  'pipeline.cpp',
  'pipeline_cache.cpp',
  'properties.cpp',
  'query.cpp',
  'submission.cpp',
  'sync.cpp',
  'transfer_commands.cpp',
  'trivial.cpp',
)

icd_symbols = meson.current_source_dir() / 'exports.map'
icd_version = meson.project_version().split('.')
icd = shared_library(
  'vulkan_spinir',
  icd_sources,
  icd_generated,
  # Chains of structures are walked through VkBaseOutStructure.
  cpp_args: [
    '-fno-strict-aliasing',
    '-DVK_ENABLE_BETA_EXTENSIONS',
    '-DSPINIR_VERSION_NUMBERS=' + ','.join(icd_version),
  ],
  dependencies: [spinir_pipe_dep, vulkan_target_dep],
  link_args: '-Wl,--version-script=' + icd_symbols,
  link_depends: icd_symbols,
  install: true,
)

icd_file = 'libvulkan_spinir.so'
icd_api_version = '1.3.' + vulkan_dep.version().split('.')[2]
icd_manifest = meson.current_build_dir() / 'spinir_icd.json'
configure_file(
  input: 'manifest.json.in',
  output: 'spinir_icd.json',
  configuration: {'LIBRARY': './' + icd_file, 'API_VERSION': icd_api_version},
)
install_data(
  configure_file(
    input: 'manifest.json.in',
    output: 'installed-manifest',
    configuration: {'LIBRARY': get_option('prefix') / get_option('libdir') / icd_file, 'API_VERSION': icd_api_version},
  ),
  rename: 'spinir_icd.json',
  install_dir: get_option('datadir') / 'vulkan/icd.d',
)
