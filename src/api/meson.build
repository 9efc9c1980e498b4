core_sources += files('version.cpp')
api_symbols = meson.current_source_dir() / 'spinir.map'
generated_headers += configure_file(
  output: 'config.h',
  configuration: {'SPINIR_VERSION': '"@0@"'.format(meson.project_version())},
)
