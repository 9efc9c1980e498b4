# Renders the template that is its input over the tables.
nir_generator = [python, '-B', files('generate.py'), '@INPUT@', '@OUTPUT@']
nir_tables = files(
  'tables/__init__.py',
  'tables/alu.py',
  'tables/enums.py',
  'tables/intrinsics.py',
  'tables/lowered.py',
  'tables/model.py',
)
nir_templates = meson.current_source_dir() / 'templates'

core_sources += custom_target(
  input: 'templates/tables.cpp.mako',
  output: 'tables.cpp',
  command: nir_generator,
  depend_files: nir_tables,
)
core_sources += custom_target(
  input: 'templates/lanes.cpp.mako',
  output: 'lanes.cpp',
  command: nir_generator,
  depend_files: nir_tables,
)
core_sources += custom_target(
  output: 'build_key.cpp',
  depfile: 'build_key.d',
  command: [python, '-B', files('binary/build_key.py'), meson.project_source_root(), '@OUTPUT@', '@DEPFILE@'],
)
core_sources += files(
  'analysis/divergence.cpp',
  'analysis/dominance.cpp',
  'analysis/known_bits.cpp',
  'analysis/reach.cpp',
  'analysis/recursion.cpp',
  'binary/deserialize.cpp',
  'binary/envelope.cpp',
  'binary/read_body.cpp',
  'binary/serialize.cpp',
  'analysis/shader_info.cpp',
  'builder/alu.cpp',
  'builder/constants.cpp',
  'builder/control_flow.cpp',
  'builder/formula.cpp',
  'builder/instrs.cpp',
  'clone.cpp',
  'eval/environment.cpp',
  'eval/evaluate.cpp',
  'eval/float_format.cpp',
  'eval/machines.cpp',
  'function.cpp',
  'instr.cpp',
  'link/link.cpp',
  'link/symbols.cpp',
  'numbering.cpp',
  'pass_queue.cpp',
  'pass_table.cpp',
  'prune.cpp',
  'reflect/json.cpp',
  'reflect/reflect.cpp',
  'repair_ssa.cpp',
  'shader.cpp',
  'specialize.cpp',
  'ssa_builder.cpp',
  'text/dot.cpp',
  'text/parse.cpp',
  'text/parse_body.cpp',
  'text/parse_instr.cpp',
  'text/parse_types.cpp',
  'text/print.cpp',
  'text/print_instr.cpp',
  'text/spelling.cpp',
  'text/syntax.cpp',
  'text/tokens.cpp',
  'type.cpp',
  'type_table.cpp',
  'validate/control_flow.cpp',
  'validate/cooperative_matrices.cpp',
  'validate/declarations.cpp',
  'validate/images.cpp',
  'validate/instrs.cpp',
  'validate/intrinsics.cpp',
  'validate/validate.cpp',
)
subdir('lower')
subdir('opt')
subdir('wrap')
