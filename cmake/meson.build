prefix = get_option('prefix')
cmake_values = {
  'VERSION': meson.project_version(),
  'INCLUDE_FROM_LIB': import('fs').relative_to(prefix / get_option('includedir'), prefix / get_option('libdir')),
}
foreach name : ['spinirConfig.cmake', 'spinirConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: cmake_values,
    install_dir: get_option('libdir') / 'cmake/spinir',
  )
endforeach
