ptx_expansion_test = executable(
  'ptx-expansion-test',
  files('../../random/seeds.cpp', 'expansion_test.cpp', 'passes_test.cpp'),
  dependencies: [random_programs_dep, gtest_dep, spirv_tools_dep],
  override_options: quick_to_build,
)
test('ptx-expansion', ptx_expansion_test, protocol: 'gtest', timeout: 300)
foreach suffix, script : {'': 'test_ptx.py', '-corpus': 'test_corpus.py'}
  test(
    'ptx' + suffix,
    python,
    args: [python_test_args, files(script)],
    env: {
      'SPIRV2NIR': spirv2nir.full_path(),
      'PYTHONPATH': ':'.join(meson.project_source_root() / 'tests/tools', meson.project_source_root() / 'src/nir'),
    },
    depends: spirv2nir,
    protocol: 'tap',
    timeout: 600,
  )
endforeach
