pipe_sources += files(
  'api.cpp',
  'assembler.cpp',
  'context.cpp',
  'device.cpp',
  'events.cpp',
  'image.cpp',
  'launch.cpp',
  'memory.cpp',
  'parameter.cpp',
  'shader.cpp',
  'stream.cpp',
  'transfer.cpp',
)
pipe_deps += dependency('dl')
