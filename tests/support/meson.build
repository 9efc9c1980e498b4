test_support_includes = include_directories('..')
test_support = static_library(
  'test-support',
  files('assemble.cpp', 'corpus.cpp', 'files.cpp'),
  cpp_args: '-DSPINIR_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
  include_directories: test_support_includes,
  dependencies: spirv_tools_dep,
)
test_support_dep = declare_dependency(
  include_directories: test_support_includes,
  link_with: test_support,
  dependencies: spirv_tools_dep,
)

# Usage: test(NAME, python, args: [python_test_args, files('test_name.py')], protocol: 'tap')
python_test_args = ['-B', files('tap.py')]
