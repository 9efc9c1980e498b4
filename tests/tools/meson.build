to_c = executable('to-c', '../../examples/backend/to_c.cpp', dependencies: spinir_core_dep)
tools_environment = {
  'SPIRV2NIR': spirv2nir.full_path(),
  'SPINIR_RUN': spinir_run.full_path(),
  'SPINIR_BENCH': spinir_bench.full_path(),
  'TO_C': to_c.full_path(),
  'BUILD_DIR': meson.project_build_root(),
}
tool_tests = ['spirv2nir', 'producers', 'run', 'cases', 'interp', 'checks', 'backend_example', 'batch', 'bench']
tool_tests += ['graphs', 'graph_rules', 'manual']
# Another program can link neither to a sanitised library nor to one that a parent project installs.
if not sanitized and not meson.is_subproject()
  tool_tests += ['install', 'release']
endif
foreach name : tool_tests
  test(
    name,
    python,
    args: [python_test_args, files('test_@0@.py'.format(name))],
    env: tools_environment,
    depends: [spirv2nir, spinir_run, spinir_bench, to_c, spinir_shared, spinir_static],
    protocol: 'tap',
    timeout: name == 'release' ? 1200 : 600,
  )
endforeach
