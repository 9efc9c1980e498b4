vtn_sources = files(
)

# The families of instructions that capabilities bring.
vtn_sources += files(
  'atomics.cpp',
  'barriers.cpp',
  'cooperative_matrices.cpp',
  'descriptor_heaps.cpp',
  'diagnostics.cpp',
  'fragment.cpp',
  'groups.cpp',
  'image_operands.cpp',
  'images.cpp',
  'primitives.cpp',
  'rays.cpp',
  'sampling.cpp',
  'vendor_groups.cpp',
  'work_graphs.cpp',
)

core_sources += vtn_sources
core_sources += custom_target(
  input: ['dispatch.cpp.mako', vtn_sources],
  output: 'dispatch.cpp',
  command: spirv_generator,
  depend_files: spirv_grammar,
)
