core_sources += files('backend.cpp')
subdir('ptx')
subdir('spirv')
