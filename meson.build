project(
  'spinir',
  'cpp',
  version: '0.1.2',
  license: 'MIT',
  meson_version: '>= 1.3',
  default_options: ['cpp_std=c++20', 'warning_level=2', 'buildtype=release', 'b_ndebug=if-release'],
)

cpp = meson.get_compiler('cpp')
# Without semantic interposition, position-independent code inlines as freely as a program's.
add_project_arguments(
  cpp.get_supported_arguments('-fvisibility=hidden', '-fvisibility-inlines-hidden', '-fno-semantic-interposition'),
  language: 'cpp',
)
# ALU ops must round as written. Nothing reads errno or the exception flags, and that lets their loops vectorise.
add_project_arguments('-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math', language: 'cpp')
if cpp.get_id() == 'gcc' and cpp.version().version_compare('< 13')
  # GCC 12 sees overlaps in std::string and uninitialised bytes in std::variant that are not there.
  add_project_arguments('-Wno-restrict', '-Wno-maybe-uninitialized', language: 'cpp')
endif

# A conda package may need conda's newer C++ runtime, which it finds when it is loaded and the linker does not see.
add_project_link_arguments(cpp.get_supported_link_arguments('-Wl,--allow-shlib-undefined'), language: 'cpp')

sanitized = get_option('b_sanitize') != 'none'

python = import('python').find_installation('python3', modules: ['mako'])
spirv_headers_dep = dependency('SPIRV-Headers', include_type: 'system')
spirv_grammar_dir = spirv_headers_dep.get_variable('includedir') / 'spirv' / 'unified1'
spinir_includes = include_directories('include', 'src')

# The core library. Each directory appends to these two lists.
core_sources = []
generated_headers = []
subdir('src/util')
subdir('src/spirv')
subdir('src/nir')
subdir('include/spinir/nir')
subdir('src/mapping')
subdir('src/vtn')
subdir('src/backend')
subdir('src/api')

# The core copies small things that it has just written. Wide loads and string instructions both stall on those.
core_args = cpp.get_supported_arguments('-fno-tree-slp-vectorize', '-mstringop-strategy=libcall')
core = static_library(
  'spinir-core',
  core_sources,
  generated_headers,
  cpp_args: core_args,
  include_directories: spinir_includes,
  dependencies: spirv_headers_dep,
  pic: true,
)
spinir_core_dep = declare_dependency(
  sources: generated_headers,
  include_directories: spinir_includes,
  dependencies: spirv_headers_dep,
  link_with: core,
)

# What is installed: the shared library has the C API alone, the static one the C++ interface too.
core_objects = core.extract_all_objects(recursive: false)
spinir_static = static_library('spinir', objects: core_objects, pic: true, install: true)
spinir_shared = shared_library(
  'spinir',
  objects: core_objects,
  link_args: '-Wl,--version-script=' + api_symbols,
  link_depends: api_symbols,
  version: meson.project_version(),
  install: true,
)
install_subdir('include/spinir', install_dir: get_option('includedir'), exclude_files: 'nir/meson.build')
import('pkgconfig').generate(
  spinir_shared,
  description: 'SPIR-V to NIR driver front end',
  libraries_private: ['-lstdc++', '-lm'],
)
meson.override_dependency('spinir', declare_dependency(include_directories: 'include', link_with: spinir_shared))
meson.override_dependency(
  'spinir-static',
  declare_dependency(sources: generated_headers, include_directories: 'include', link_with: spinir_static),
)
subdir('cmake')

if not (get_option('tools') or get_option('tests') or get_option('vulkan').allowed() or get_option('opencl').allowed())
  subdir_done()
endif

# For the devices' cache. A driver lives in the application's process, where a second OpenSSL could clash.
insists = get_option('tools') or get_option('tests') or get_option('vulkan').enabled() or get_option('opencl').enabled()
libmd_dep = dependency('libmd', include_type: 'system', required: insists)
if not libmd_dep.found()
  subdir_done()
endif

subdir('src/backend/interp')
vulkan_dep = dependency('vulkan', version: '>= 1.4.341', include_type: 'system', required: get_option('vulkan'))
drm_dep = dependency('libdrm', include_type: 'system', required: get_option('vulkan'))
with_vulkan = vulkan_dep.found() and drm_dep.found()
subdir('src/pipe')
subdir('src/drivers/opencl')
if with_vulkan
  subdir('src/drivers/layer')
  subdir('src/drivers/vulkan')
endif

if get_option('tools') or get_option('tests')
  spirv_tools_dep = dependency('SPIRV-Tools', version: '>= 2025.1', include_type: 'system')
  threads_dep = dependency('threads')
endif
if get_option('tools')
  cli11_dep = dependency('CLI11', include_type: 'system')
  json_dep = dependency('nlohmann_json', include_type: 'system')
  subdir('src/tools')
  subdir('docs')
endif
if get_option('tests')
  opencl_loader_dep = dependency('OpenCL', required: get_option('opencl'))
  with_opencl_loader = opencl_headers_dep.found() and opencl_loader_dep.found()
  if with_opencl_loader
    opencl_loader_dep = [opencl_loader_dep, opencl_api_dep]
    subdir('benchmarks/opencl')
  endif
  subdir('tests')
  glslang = find_program('glslang', required: false)
  if get_option('tools') and with_vulkan and glslang.found() and clang.found() and llvm_spirv.found()
    subdir('benchmarks/gpu')
  endif
  if get_option('tools') and glslang.found()
    subdir('benchmarks/graphs')
  endif
  if get_option('tools') and with_vulkan and with_opencl_loader
    subdir('benchmarks/interfaces')
  endif
endif
