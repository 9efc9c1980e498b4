# The time goes to the library, so optimising this code would cost more than it saves.
quick_to_build = ['optimization=0']

# The generator and the interpreter's results, for any test that runs programs.
random_programs = static_library(
  'random-programs',
  files(
    'composites.cpp',
    'floats.cpp',
    'functions.cpp',
    'integers.cpp',
    'interface.cpp',
    'interpret.cpp',
    'loops.cpp',
    'memory.cpp',
    'module.cpp',
    'program.cpp',
    'statements.cpp',
    'types.cpp',
    'values.cpp',
    'writer.cpp',
  ),
  include_directories: test_support_includes,
  dependencies: spinir_interp_dep,
  override_options: quick_to_build,
)
random_programs_dep = declare_dependency(
  include_directories: test_support_includes,
  link_with: random_programs,
  dependencies: spinir_interp_dep,
)

executable('random-dump', 'dump.cpp', dependencies: random_programs_dep)
random_test = executable(
  'random-test',
  files('opencl.cpp', 'passes_test.cpp', 'programs_test.cpp', 'seeds.cpp', 'vulkan.cpp'),
  dependencies: [random_programs_dep, gtest_dep, spirv_tools_dep, dependency('dl')],
  override_options: quick_to_build,
)
test('random', random_test, protocol: 'gtest', timeout: 600)
