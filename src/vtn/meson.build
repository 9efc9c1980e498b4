vtn_sources = files(
  'alu_rules.cpp',
  'arithmetic.cpp',
  'block.cpp',
  'body.cpp',
  'capabilities.cpp',
  'cfg.cpp',
  'composites.cpp',
  'constants.cpp',
  'control_flow.cpp',
  'conversions.cpp',
  'decorations.cpp',
  'entry_points.cpp',
  'extended_sets.cpp',
  'functions.cpp',
  'irreducible.cpp',
  'locals.cpp',
  'matrices.cpp',
  'memory.cpp',
  'phis.cpp',
  'placement.cpp',
  'pointers.cpp',
  'spec_constant_ops.cpp',
  'translate.cpp',
  'translator.cpp',
  'types.cpp',
  'variables.cpp',
  'work_graph_rules.cpp',
  'workarounds.cpp',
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
  'work_items.cpp',
)

# Built-in functions.
vtn_sources += files(
  'amd_functions.cpp',
  'builtin.cpp',
  'dot_products.cpp',
  'glsl_functions.cpp',
  'glsl_interpolation.cpp',
  'glsl_math.cpp',
  'glsl_matrices.cpp',
  'intel_functions.cpp',
  'opencl_functions.cpp',
  'opencl_library.cpp',
  'opencl_math.cpp',
  'opencl_memory.cpp',
)

core_sources += vtn_sources
core_sources += files('libclc.cpp', 'libclc_corrections.cpp', 'libclc_gamma.cpp', 'libclc_remainder.cpp')
libclc_config = configuration_data()
libclc_config.set_quoted('SPINIR_LIBCLC_DIR', get_option('libclc_dir'))
core_sources += configure_file(output: 'libclc_config.h', configuration: libclc_config)
core_sources += custom_target(
  input: ['dispatch.cpp.mako', vtn_sources],
  output: 'dispatch.cpp',
  command: spirv_generator,
  depend_files: spirv_grammar,
)
