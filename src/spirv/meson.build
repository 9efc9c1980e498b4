# Renders the template that is its first input over the grammars.
spirv_generator = [python, '-B', files('generate.py'), spirv_grammar_dir, '@OUTPUT@', '@INPUT@']
spirv_grammar = files('grammar.py')

foreach header : ['grammar.h', 'views.h']
  generated_headers += custom_target(
    input: 'templates' / header + '.mako',
    output: header,
    command: spirv_generator,
    depend_files: spirv_grammar,
  )
endforeach
core_sources += custom_target(
  input: 'templates/grammar.cpp.mako',
  output: 'grammar.cpp',
  command: spirv_generator,
  depend_files: spirv_grammar,
)
core_sources += files(
  'clspv.cpp',
  'clspv_carry.cpp',
  'clspv_check.cpp',
  'clspv_json.cpp',
  'clspv_read.cpp',
  'clspv_write.cpp',
  'header.cpp',
  'instruction.cpp',
  'module.cpp',
  'source_lines.cpp',
  'splice.cpp',
  'strip.cpp',
)
