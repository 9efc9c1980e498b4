core_sources += files('arena.cpp')
