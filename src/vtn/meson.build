vtn_sources = files(
)

core_sources += vtn_sources
core_sources += custom_target(
  input: ['dispatch.cpp.mako', vtn_sources],
  output: 'dispatch.cpp',
  command: spirv_generator,
  depend_files: spirv_grammar,
)
