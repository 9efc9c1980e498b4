pipe_sources += files(
  'frame.cpp',
  'graph.cpp',
  'launch.cpp',
  'lower.cpp',
  'reserve.cpp',
  'scheduler.cpp',
  'scratch.cpp',
  'survey.cpp',
)
