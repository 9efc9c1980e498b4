test(
  'conformance-reports',
  python,
  args: [python_test_args, files('test_results.py')],
  env: {'PYTHONPATH': meson.current_source_dir() / '../tools'},
  protocol: 'tap',
)
