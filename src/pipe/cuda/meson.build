pipe_sources += files('api.cpp', 'context.cpp', 'device.cpp', 'launch.cpp', 'shader.cpp', 'stream.cpp')
pipe_deps += dependency('dl')
