executable('opencl-overhead', 'overhead.cpp', dependencies: opencl_loader_dep)
