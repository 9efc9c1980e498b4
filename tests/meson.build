# Each area has a directory and a small GoogleTest program of its own, registered with `protocol: 'gtest'`.
gtest_dep = dependency('gtest_main', include_type: 'system')

subdir('support')
subdir('nir')
subdir('lower')
subdir('vtn')
subdir('math')
subdir('pipe')
subdir('clc')
subdir('opt')
subdir('random')
subdir('fuzz')
subdir('api')
if get_option('tools')
  subdir('backend/ptx')
  subdir('backend/spirv')
  subdir('tools')
  subdir('clspv')
  subdir('gpu')
  if with_opencl_loader
    subdir('opencl')
  endif
  if with_vulkan
    subdir('vulkan')
    subdir('conformance')
    subdir('icd')
  endif
endif
