spirv2nir = executable(
  'spirv2nir',
  files('arguments.cpp', 'info.cpp', 'main.cpp'),
  dependencies: [tools_common_dep, json_dep],
  install: true,
  install_rpath: tools_rpath,
)
