clc = static_library(
  'spinir-clc',
  files(
    'binary.cpp',
    'clspv.cpp',
    'describe.cpp',
    'editor.cpp',
    'language.cpp',
    'link.cpp',
    'options.cpp',
    'process.cpp',
    'source.cpp',
    'translate.cpp',
  ),
  cpp_args: '-DSPINIR_SPIRV_LINK="@0@"'.format(find_program('spirv-link').full_path()),
  dependencies: spinir_pipe_dep,
  pic: true,
)
spinir_clc_dep = declare_dependency(link_with: clc, dependencies: spinir_pipe_dep)
