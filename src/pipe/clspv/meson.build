pipe_sources += files('arguments.cpp', 'binder.cpp', 'grid_rules.cpp', 'printer.cpp', 'program.cpp', 'shader.cpp')
