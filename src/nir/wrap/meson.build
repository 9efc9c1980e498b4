core_sources += files(
  'allocations.cpp',
  'buffers.cpp',
  'entry_points.cpp',
  'global_bytes.cpp',
  'globals.cpp',
  'json.cpp',
  'signatures.cpp',
  'wrap.cpp',
)
