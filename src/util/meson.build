core_sources += files('arena.cpp', 'texel_format.cpp')
