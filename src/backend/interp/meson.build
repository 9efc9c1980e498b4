# The interpreter uses threads, so it stays out of the core library.
interp_dependencies = [spinir_core_dep, dependency('threads')]
interp = static_library(
  'spinir-interp',
  files(
    'bindings.cpp',
    'decode_flow.cpp',
    'decoder.cpp',
    'finish_code.cpp',
    'image.cpp',
    'machine.cpp',
    'mask.cpp',
    'ops_alu.cpp',
    'ops_atomic.cpp',
    'ops_group.cpp',
    'ops_image.cpp',
    'ops_lowered.cpp',
    'ops_matrix.cpp',
    'ops_memory.cpp',
    'ops_pointer.cpp',
    'ops_print.cpp',
    'ops_system.cpp',
    'ops_tex.cpp',
    'program.cpp',
    'races.cpp',
    'sampling.cpp',
    'schedule.cpp',
    'statics.cpp',
  ),
  dependencies: interp_dependencies,
  pic: true,
)
spinir_interp_dep = declare_dependency(link_with: interp, dependencies: interp_dependencies)
