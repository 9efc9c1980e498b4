spinir_run = executable(
  'spinir-run',
  files(
    'arguments.cpp',
    'array.cpp',
    'data.cpp',
    'grid.cpp',
    'images.cpp',
    'main.cpp',
    'npy.cpp',
    'png.cpp',
    'slots.cpp',
    'typed.cpp',
  ),
  dependencies: [tools_common_dep, spinir_pipe_dep, dependency('libpng', include_type: 'system')],
  install: true,
  install_rpath: tools_rpath,
)
