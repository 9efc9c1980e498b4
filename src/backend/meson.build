core_sources += files('backend.cpp', 'integer_ops.cpp', 'print_format.cpp')
subdir('ptx')
subdir('spirv')
