// Calls Mesa's internal functions through its symbol table. The layouts and numbers here hold for 26.2.3 alone.

#include "tools/spinir-bench/mesa.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <unordered_map>

#include "spinir/util/error.h"
#include "tools/common/files.h"

namespace spinir::bench {
namespace {

using Shader = void*;

enum AddressFormat : uint32_t { kGlobal64 = 1, kIndexOffset = 5, kOffset32 = 9, kOffset32As64 = 10, kLogical = 11 };
constexpr uint32_t kFunctionTemp = 0x800000, kInterfaceModes = 0x6d, kAllModes = ~0u;
// At most 8 instructions, as in lavapipe.
constexpr uint64_t kSelectOptions = 0x10100000008;
// As in Mesa's spirv2nir: no driver's lowering, and no unrolling.
alignas(16) constexpr std::array<char, 4096> kCompilerOptions{};
constexpr const char* kLibclc = "/usr/lib/clc/spirv64-mesa3d-.spv";

struct Options {
  uint32_t environment = 0;
  bool create_library = false;
  uint32_t float_controls = 0;
  std::array<bool, 2> mediump{};
  std::array<bool, 4> amd_extensions{true, true, true, true};
  bool printf = true, debug_info = false;
  const void* capabilities = nullptr;  // Null enables all that Mesa implements.
  uint32_t ubo = kIndexOffset, ssbo = kIndexOffset, physical_ssbo = kGlobal64, push_constant = kLogical;
  uint32_t shared = kOffset32, task_payload = kOffset32, global = kGlobal64, temp = kOffset32, constant = kGlobal64;
  std::array<uint32_t, 9> alignments_and_descriptor_sizes{};
  Shader libclc = nullptr;
  std::array<char, 72> rest{};
};
static_assert(offsetof(Options, capabilities) == 0x18 && offsetof(Options, libclc) == 0x68);

std::unordered_map<std::string, uintptr_t> symbols;
Shader libclc;

// Each call site looks its symbol up once, so that no look-up is timed.
#define MESA(Return, name, ...)                                                          \
  [](auto... arguments) {                                                                \
    static const uintptr_t kAddress = symbols.at(#name);                                 \
    return reinterpret_cast<Return (*)(decltype(arguments)...)>(kAddress)(arguments...); \
  }(__VA_ARGS__)
#define PASS(name, ...) MESA(bool, name, shader __VA_OPT__(, ) __VA_ARGS__)

void read_symbols(const std::string& elf, uintptr_t base) {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(elf.data());
  const std::span sections(reinterpret_cast<const Elf64_Shdr*>(elf.data() + header->e_shoff), header->e_shnum);
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_SYMTAB) continue;
    const auto* table = reinterpret_cast<const Elf64_Sym*>(elf.data() + section.sh_offset);
    const char* names = elf.data() + sections[section.sh_link].sh_offset;
    for (const Elf64_Sym& symbol : std::span(table, section.sh_size / sizeof(Elf64_Sym))) {
      symbols[names + symbol.st_name] = base + symbol.st_value;
    }
  }
}

Options options_for(nir::Stage stage) {
  if (stage != nir::Stage::kernel) return {};
  return {.environment = 1, .shared = kOffset32As64, .temp = kOffset32As64, .libclc = libclc};
}

// Mesa numbers its stages in the same order.
Shader translate(const Job& job, const Options& options) {
  return MESA(Shader, spirv_to_nir, job.words.data(), job.words.size(), nullptr, static_cast<int>(job.stage), job.entry,
              &options, kCompilerOptions.data());
}

/// What every Mesa Vulkan driver runs first.
void prepare(Shader shader) {
  PASS(nir_lower_variable_initializers, kFunctionTemp);
  PASS(nir_lower_returns);
  PASS(nir_inline_functions);
  PASS(nir_opt_copy_prop);
  PASS(nir_opt_deref);
  PASS(nir_remove_non_entrypoints);
  PASS(nir_lower_variable_initializers, kAllModes);
  PASS(nir_split_var_copies);
  PASS(nir_split_per_member_structs);
  PASS(nir_remove_dead_variables, kInterfaceModes, nullptr);
  PASS(nir_lower_global_vars_to_local);
}

/// The loop of Mesa's `spirv2nir --optimize`, with lavapipe's control-flow passes. Nothing is scalarised or unrolled.
Shader optimize(Shader shader) {
  prepare(shader);
  for (bool progress = true; progress;) {
    progress = PASS(nir_split_array_vars, kFunctionTemp);
    progress |= PASS(nir_opt_deref);
    progress |= PASS(nir_lower_vars_to_ssa);
    progress |= PASS(nir_opt_copy_prop_vars);
    progress |= PASS(nir_opt_dead_write_vars);
    progress |= PASS(nir_opt_copy_prop);
    progress |= PASS(nir_opt_dce);
    progress |= PASS(nir_opt_cse);
    progress |= PASS(nir_opt_peephole_select, &kSelectOptions);
    progress |= PASS(nir_opt_algebraic);
    progress |= PASS(nir_opt_constant_folding);
    progress |= PASS(nir_opt_remove_phis);
    progress |= PASS(nir_opt_loop);
    progress |= PASS(nir_opt_if, 1);
    progress |= PASS(nir_opt_dead_cf);
    progress |= PASS(nir_opt_undef);
    progress |= PASS(nir_remove_dead_variables, kFunctionTemp, nullptr);
  }
  return shader;
}

void release(Shader shader) { MESA(void, ralloc_free, shader); }

std::string print(Shader shader) {
  char* buffer = nullptr;
  size_t size = 0;
  FILE* stream = open_memstream(&buffer, &size);
  MESA(void, nir_print_shader, shader, stream);
  std::fclose(stream);
  std::string text(buffer, size);
  std::free(buffer);
  return text;
}

void load_libclc() {
  if (access(kLibclc, R_OK) != 0) {
    std::fprintf(stderr, "%s is missing, so Mesa will refuse the kernels that need it\n", kLibclc);
    return;
  }
  const std::string bytes = tools::read_file(kLibclc);
  const std::span words(reinterpret_cast<const uint32_t*>(bytes.data()), bytes.size() / sizeof(uint32_t));
  Options options = options_for(nir::Stage::kernel);
  options.create_library = true;
  libclc = translate({.words = words, .stage = nir::Stage::kernel}, options);
}

}  // namespace

void load_mesa(const std::string& path) {
  const std::string elf = tools::read_file(path);
  require(elf.find("Mesa 26.2.3") != std::string::npos, path, " is not Mesa 26.2.3");
  link_map* map = nullptr;
  void* library = dlopen((path.starts_with('/') ? path : "./" + path).c_str(), RTLD_NOW);
  if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) fail(ErrorCode::not_found, dlerror());
  read_symbols(elf, map->l_addr);
  require(symbols.contains("spirv_to_nir"), path, " has no symbol for spirv_to_nir; it must not be stripped");
  MESA(void, glsl_type_singleton_init_or_ref);
  load_libclc();
}

Result measure_mesa(const Job& job) {
  const Options options = options_for(job.stage);
  Shader shader = translate(job, options);
  if (!shader) return {.status = Status::rejected};
  release(shader);

  Result result{.status = Status::ok};
  result.figures[kTranslateNs] = fastest_ns([&] { release(translate(job, options)); });
  if (job.stage == nir::Stage::kernel) return result;
  result.figures[kOptimizeNs] = fastest_ns([&] { release(optimize(translate(job, options))); });
  result.figures[kPeakBytes] = peak_bytes([&] { shader = optimize(translate(job, options)); });
  result.figures[kOperations] = count_operations(print(shader));
  return result;
}

}  // namespace spinir::bench
