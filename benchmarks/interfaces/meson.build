interface_bench = executable(
  'interface-bench',
  files('c_api.cpp', 'drivers.cpp', 'main.cpp', 'tools.cpp'),
  cpp_args: [
    '-Wno-missing-field-initializers',
    '-DSPIRV2NIR="@0@"'.format(spirv2nir.full_path()),
    '-DOPENCL_VENDORS="@0@/"'.format(opencl_dir),
    '-DVULKAN_DRIVER="@0@"'.format(icd_manifest),
    '-DLAYER_DIRECTORY="@0@"'.format(layer_dir),
  ],
  dependencies: [spinir_clc_dep, tools_common_dep, opencl_loader_dep, vulkan_dep, threads_dep],
  override_options: quick_to_build,
)
interface_parts = [spirv2nir, opencl_driver, icd, layer]
alias_target('interface-benchmark', interface_bench, interface_parts)
if not sanitized
  test(
    'interface-benchmark',
    interface_bench,
    args: files('../../examples/square.spvasm', '../../tests/cases/cl_phi_repeated_parent_invalid.spvasm'),
    depends: interface_parts,
  )
endif
