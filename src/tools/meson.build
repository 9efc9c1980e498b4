# Installed tools find SPIRV-Tools where the build did, which may be a conda environment.
tools_rpath = spirv_tools_dep.get_variable('libdir')

subdir('common')
subdir('spirv2nir')
subdir('spinir-run')
subdir('spinir-bench')
subdir('spinir-scaling')
