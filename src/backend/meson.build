core_sources += files('backend.cpp', 'print_format.cpp')
subdir('ptx')
subdir('spirv')
