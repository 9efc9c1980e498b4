tools_common_dependencies = [spinir_core_dep, spirv_tools_dep, cli11_dep]
tools_common = static_library(
  'tools-common',
  files('entry_points.cpp', 'files.cpp', 'graphs.cpp', 'module_file.cpp', 'stage.cpp', 'values.cpp'),
  dependencies: tools_common_dependencies,
)
# Optimising the parser takes long, but without any it runs ten times as long as a small module does.
tools_command_line = static_library(
  'tools-command-line',
  'command_line.cpp',
  cpp_args: '-DCLI11_COMPILE',
  include_directories: spinir_includes,
  dependencies: cli11_dep,
  override_options: ['optimization=1'],
)
tools_common_dep = declare_dependency(
  compile_args: '-DCLI11_COMPILE',
  link_with: [tools_common, tools_command_line],
  dependencies: tools_common_dependencies,
)
