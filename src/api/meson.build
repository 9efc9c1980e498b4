core_sources += files(
  'arguments.cpp',
  'attributes.cpp',
  'context.cpp',
  'debug.cpp',
  'emit_ptx.cpp',
  'emit_spirv.cpp',
  'lower.cpp',
  'memory.cpp',
  'module.cpp',
  'options.cpp',
  'passes.cpp',
  'recompile.cpp',
  'shader.cpp',
  'spec_constants.cpp',
  'translate.cpp',
  'walk.cpp',
)
api_symbols = meson.current_source_dir() / 'spinir.map'
generated_headers += configure_file(
  output: 'config.h',
  configuration: {'SPINIR_VERSION': '"@0@"'.format(meson.project_version())},
)
