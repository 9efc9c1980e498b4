# Each device appends to these two lists.
pipe_sources = files('loader.cpp', 'queue.cpp', 'regions.cpp')
pipe_deps = [spinir_core_dep, dependency('threads')]
subdir('interp')

pipe = static_library('spinir-pipe', pipe_sources, dependencies: pipe_deps, pic: true)
spinir_pipe_dep = declare_dependency(link_with: pipe, dependencies: pipe_deps)
