# Each device appends to these three lists.
pipe_sources = files(
  'buffer_pool.cpp',
  'checks.cpp',
  'compound.cpp',
  'disk_cache.cpp',
  'environment.cpp',
  'image_layout.cpp',
  'loader.cpp',
  'queue.cpp',
  'regions.cpp',
  'stream_queue.cpp',
)
pipe_deps = [spinir_core_dep, dependency('threads'), libmd_dep]
pipe_args = []
subdir('clspv')
subdir('graph')
subdir('interp')
if with_vulkan
  subdir('vulkan')
endif
subdir('cuda')

pipe = static_library('spinir-pipe', pipe_sources, cpp_args: pipe_args, dependencies: pipe_deps, pic: true)
spinir_pipe_dep = declare_dependency(link_with: pipe, dependencies: pipe_deps)
