subdir('compiler')

opencl_headers_dep = dependency('OpenCL-Headers', include_type: 'system', required: get_option('opencl'))
if not opencl_headers_dep.found()
  subdir_done()
endif
opencl_api_dep = declare_dependency(
  compile_args: ['-DCL_TARGET_OPENCL_VERSION=300', '-DCL_USE_DEPRECATED_OPENCL_1_2_APIS'],
  dependencies: opencl_headers_dep,
)
opencl_symbols = meson.current_source_dir() / 'opencl.map'
opencl_driver = shared_library(
  'spinir-opencl',
  files(
    'buffer_commands.cpp',
    'buffers.cpp',
    'build.cpp',
    'context.cpp',
    'device.cpp',
    'device_info.cpp',
    'event.cpp',
    'executable.cpp',
    'icd.cpp',
    'image_commands.cpp',
    'image_layout.cpp',
    'images.cpp',
    'kernel.cpp',
    'kernel_info.cpp',
    'launch.cpp',
    'mapping.cpp',
    'memory.cpp',
    'platform.cpp',
    'program.cpp',
    'query.cpp',
    'queue.cpp',
    'queue_calls.cpp',
    'request.cpp',
    'sampler.cpp',
    'storage.cpp',
    'svm.cpp',
  ),
  cpp_args: '-DSPINIR_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [spinir_clc_dep, opencl_api_dep],
  # The threads of devices run until the process ends, so their code must stay.
  link_args: ['-Wl,--version-script=' + opencl_symbols, '-Wl,-z,nodelete'],
  link_depends: opencl_symbols,
  install: true,
)
opencl_dir = meson.current_build_dir()
opencl_file = 'libspinir-opencl.so'
configure_file(input: 'spinir.icd.in', output: 'spinir.icd', configuration: {'LIBRARY': opencl_dir / opencl_file})
# The loader reads every .icd file in a directory, so the one to install gets its suffix later.
install_data(
  configure_file(
    input: 'spinir.icd.in',
    output: 'installed-icd',
    configuration: {'LIBRARY': get_option('prefix') / get_option('libdir') / opencl_file},
  ),
  rename: 'spinir.icd',
  install_dir: get_option('sysconfdir') / 'OpenCL/vendors',
)
