spirv2nir = executable(
  'spirv2nir',
  files('arguments.cpp', 'batch.cpp', 'info.cpp', 'job.cpp', 'main.cpp'),
  dependencies: [tools_common_dep, json_dep, threads_dep],
  install: true,
  install_rpath: tools_rpath,
)
