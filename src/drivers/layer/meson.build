layer_symbols = meson.current_source_dir() / 'layer.map'
layer = shared_module(
  'VkLayer_spinir_recompile',
  files('compiler.cpp', 'layer.cpp', 'report.cpp', 'substitution.cpp'),
  # Chains of structures are walked through VkBaseOutStructure.
  cpp_args: '-fno-strict-aliasing',
  dependencies: vulkan_target_dep,
  link_args: '-Wl,--version-script=' + layer_symbols,
  link_depends: layer_symbols,
  install: true,
)
layer_dir = meson.current_build_dir()
layer_file = 'libVkLayer_spinir_recompile.so'
configure_file(
  input: 'manifest.json.in',
  output: 'VkLayer_spinir_recompile.json',
  configuration: {'LIBRARY': './' + layer_file, 'API_VERSION': vulkan_dep.version()},
)
# The loader reads every .json file in a directory, so the one to install gets its suffix later.
install_data(
  configure_file(
    input: 'manifest.json.in',
    output: 'installed-manifest',
    configuration: {'LIBRARY': get_option('prefix') / get_option('libdir') / layer_file, 'API_VERSION': vulkan_dep.version()},
  ),
  rename: 'VkLayer_spinir_recompile.json',
  install_dir: get_option('datadir') / 'vulkan/explicit_layer.d',
)
