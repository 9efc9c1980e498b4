executable('spinir-scaling', files('families.cpp', 'main.cpp'), dependencies: [spinir_core_dep, spirv_tools_dep])
