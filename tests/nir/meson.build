nir_test_deps = [spinir_core_dep, test_support_dep, gtest_dep, threads_dep]
nir_round_trip = static_library('nir-round-trip', files('round_trip.cpp'), dependencies: spinir_core_dep)

nir_file_test = executable(
  'nir-file-test',
  files('eval.cpp', 'file_test.cpp'),
  link_with: nir_round_trip,
  dependencies: [nir_test_deps, spinir_interp_dep],
)
test('nir-files', nir_file_test, protocol: 'gtest')

op_reference = custom_target(
  input: nir_templates / 'op-reference.rst.mako',
  output: 'op-reference.rst',
  command: nir_generator,
  depend_files: nir_tables,
)
nir_test = executable(
  'nir-test',
  files(
    'corpus_test.cpp',
    'every_op_test.cpp',
    'forms_test.cpp',
    'reference_test.cpp',
    'rejection_test.cpp',
    'services_test.cpp',
  ),
  op_reference,
  cpp_args: '-DSPINIR_OP_REFERENCE="@0@"'.format(op_reference.full_path()),
  link_with: nir_round_trip,
  dependencies: nir_test_deps,
)
test('nir', nir_test, protocol: 'gtest', timeout: 300)
