core_sources += files('backend.cpp')
subdir('spirv')
