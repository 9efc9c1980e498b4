core_sources += files(
  'control_flow.cpp',
  'from_ssa.cpp',
  'jump_plan.cpp',
  'rebuild_control_flow.cpp',
  'switch_tests.cpp',
)
