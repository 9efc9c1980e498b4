#include "vtn/libclc.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "spinir/nir/link.h"
#include "vtn/libclc_config.h"
#include "vtn/libclc_corrections.h"

namespace spinir::vtn {
namespace {

using nir::Linkage;

// Whether a mangled name is that of an overload of a function of OpenCL.std.
bool is_builtin(std::string_view name) {
  if (!name.starts_with("_Z")) return false;
  size_t length = 0;
  const char* start = std::from_chars(name.data() + 2, name.data() + name.size(), length).ptr;
  const std::string_view function = name.substr(start - name.data(), length);
  for (uint32_t number = 0; number <= static_cast<uint32_t>(spv::opencl::Op::Tgamma); ++number) {
    if (name_of(spv::opencl::Op{number}) == function) return true;
  }
  return false;
}

Vector<std::string_view> imported_builtins(const nir::Shader& shader) {
  Vector<std::string_view> names(shader.memory());
  for (const nir::Function* function : shader.functions) {
    if (function->linkage == Linkage::import_ && is_builtin(function->name)) names.push_back(function->name);
  }
  return names;
}

// Empty if the file cannot be read.
std::span<const uint32_t> read_words(const std::string& path, Arena& arena) {
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"), close);
  if (!file || std::fseek(file.get(), 0, SEEK_END) != 0) return {};
  const size_t count = static_cast<size_t>(std::ftell(file.get())) / sizeof(uint32_t);
  if (count > spv::kMaxModuleWords || std::fseek(file.get(), 0, SEEK_SET) != 0) return {};
  const std::span<uint32_t> words = arena.array<uint32_t>(count);
  return words.first(std::fread(words.data(), sizeof(uint32_t), count, file.get()));
}

}  // namespace

std::string_view Libclc::default_directory() {
  const char* chosen = secure_getenv("SPINIR_LIBCLC_DIR");
  return chosen && *chosen != '\0' ? chosen : SPINIR_LIBCLC_DIR;
}

bool Libclc::link(nir::Shader& shader) {
  const Vector<std::string_view> wanted = imported_builtins(shader);
  if (wanted.empty()) return false;
  const unsigned pointer_bits = shader.types.pointer_bits;
  std::optional<Library>& library = libraries_[pointer_bits == 64 ? 1 : 0];
  const std::string path = concat(directory_.empty() ? default_directory() : directory_,
                                  pointer_bits == 64 ? "/spirv64" : "/spirv", "-mesa3d-.spv");
  try {
    if (!library) load(library.emplace(context_.memory()), path, pointer_bits);
    provide(*library, wanted);
  } catch (const Error& error) {
    // The place of this error is not in the caller's module.
    library.reset();
    fail(error.code, "the OpenCL built-in ", wanted[0], " needs libclc (Debian's package libclc-15), but ", path, ": ",
         error.message);
  } catch (...) {
    library.reset();
    throw;
  }
  return nir::link_imports(shader, *library->translated);
}

void Libclc::load(Library& library, const std::string& path, unsigned pointer_bits) const {
  const std::span<const uint32_t> words = read_words(path, library.arena);
  if (words.empty()) fail(ErrorCode::not_found, "it cannot be read");
  library.module.emplace(words, library.arena);
  library.translated = nir::Shader::create(context_.memory());
  library.translated->environment = nir::Environment::opencl;
  library.translated->types.pointer_bits = pointer_bits;
  add_libclc_settings(*library.translated);
}

// libclc's functions use OpenCL.std too, so each round can bring new imports.
void Libclc::provide(Library& library, Vector<std::string_view> wanted) {
  nir::Shader& translated = *library.translated;
  for (;;) {
    std::erase_if(wanted, [&](std::string_view name) { return !library.requested.emplace(name).second; });
    if (wanted.empty()) return;
    nir::link(translated, *translate_exports(*library.module, wanted));
    wanted = imported_builtins(translated);
  }
}

nir::ShaderPtr Libclc::translate_exports(const spv::Module& module, std::span<const std::string_view> names) {
  // Where libclc keeps a product's rounding error apart, fusing the product into a sum would count it twice.
  const Options options{
      .extent = Extent::library, .exports = names, .float_controls = {.contraction_off = 16 | 32 | 64}};
  nir::ShaderPtr shader = translate(context_, module, options);
  correct_libclc(*shader);
  // What is defined already stays. The hints only tell that libclc was not optimised.
  for (nir::Function* function : shader->functions) {
    if (function->linkage == Linkage::export_) function->linkage = Linkage::link_once;
    function->control = nir::Control::libclc;
  }
  for (nir::Variable* variable : shader->variables) {
    if (variable->linkage == Linkage::export_) variable->linkage = Linkage::link_once;
  }
  return shader;
}

}  // namespace spinir::vtn
