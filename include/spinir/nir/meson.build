foreach header : ['enums.h', 'views.h', 'builder_ops.inc']
  generated_headers += custom_target(
    input: nir_templates / header + '.mako',
    output: header,
    command: nir_generator,
    depend_files: nir_tables,
    install: true,
    install_dir: get_option('includedir') / 'spinir' / 'nir',
  )
endforeach
