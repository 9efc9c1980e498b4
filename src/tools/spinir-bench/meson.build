# A sanitizer has its own malloc, and only glibc lets a program wrap the real one.
count_heap = not sanitized and cpp.has_function('__libc_memalign')

spinir_bench = executable(
  'spinir-bench',
  files('heap.cpp', 'main.cpp', 'measure.cpp', 'mesa.cpp', 'ours.cpp', 'spirv_opt.cpp', 'strip.cpp', 'table.cpp'),
  cpp_args: count_heap ? ['-DSPINIR_COUNT_HEAP'] : [],
  dependencies: [tools_common_dep, dependency('dl')],
  export_dynamic: true,
  install: true,
  install_rpath: tools_rpath,
)
