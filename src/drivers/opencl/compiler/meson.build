spirv_link = find_program('spirv-link', required: false)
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
  cpp_args: '-DSPINIR_SPIRV_LINK="@0@"'.format(spirv_link.found() ? spirv_link.full_path() : 'spirv-link'),
  dependencies: spinir_pipe_dep,
  pic: true,
  build_by_default: false,
)
spinir_clc_dep = declare_dependency(link_with: clc, dependencies: spinir_pipe_dep)
