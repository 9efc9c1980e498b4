pipe_sources += files('commands.cpp', 'device.cpp', 'resources.cpp')
pipe_deps += spinir_interp_dep
