spirv2nir = executable(
  'spirv2nir',
  files('arguments.cpp', 'info.cpp', 'main.cpp'),
  # GCC 12 sees an overlap that is not there in CLI11's strings.
  cpp_args: cpp.get_supported_arguments('-Wno-restrict'),
  dependencies: [tools_common_dep, json_dep],
  install: true,
  install_rpath: tools_rpath,
)
