# The inputs after the template are the Python modules that it imports, or lie beside them.
generated_headers += custom_target(
  input: ['mapping.h.mako', 'pairs.py', '../nir/generate.py'],
  output: 'mapping.h',
  command: spirv_generator,
  depend_files: [spirv_grammar, nir_tables],
)
