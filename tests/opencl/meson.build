opencl_environment = {'OCL_ICD_VENDORS': opencl_dir + '/'}
opencl_test = executable(
  'opencl-test',
  files('memory_test.cpp', 'programs_test.cpp', 'queues_test.cpp'),
  dependencies: [opencl_loader_dep, gtest_dep, spirv_tools_dep, threads_dep],
  override_options: quick_to_build,
)
foreach name, devices : {'opencl': 'interp', 'opencl-all-devices': ''}
  test(
    name,
    opencl_test,
    args: devices == '' ? '--gtest_filter=AllDevices.*' : '--gtest_filter=-AllDevices.*',
    env: opencl_environment + {'SPINIR_DEVICE': devices},
    depends: opencl_driver,
    protocol: 'gtest',
    timeout: 300,
  )
endforeach

# Other programs cannot load a sanitised driver.
if not sanitized
  test(
    'opencl-applications',
    python,
    args: [python_test_args, files('test_applications.py')],
    env: opencl_environment + {'PYTHONPATH': meson.current_source_dir() / '../tools', 'SPINIR_DEVICE': 'interp'},
    depends: opencl_driver,
    protocol: 'tap',
    timeout: 600,
  )
endif
