core_sources += files('arena.cpp', 'json_writer.cpp', 'texel_format.cpp', 'texel_layout.cpp')
