pipe_sources += files('arguments.cpp', 'binder.cpp', 'pool.cpp', 'printer.cpp', 'program.cpp', 'shader.cpp')
