#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

#include "vtn/vtn.h"

namespace spinir::vtn {

/// The OpenCL built-ins that vtn leaves as calls. They come from libclc's SPIR-V, which is read and indexed when a
/// shader first needs it; each function is translated once, on first use. Keep one beside each Context.
class Libclc {
 public:
  /// Where the build was told that spirv-mesa3d-.spv and spirv64-mesa3d-.spv are.
  static std::string_view default_directory();

  /// The context must outlive this. Nothing is read or allocated yet, except for a directory of the caller's own.
  explicit Libclc(Context& context, std::string_view directory = {})
      : context_(context), directory_(directory, context.memory()) {}

  /// Gives a body to every built-in that the shader imports, and says whether there were any. Other imports stay.
  /// Without libclc, throws ErrorCode::not_found with the names of the function and of the package.
  /// It uses the context's scratch memory.
  bool link(nir::Shader& shader);

 private:
  /// What there is for one size of pointer.
  struct Library {
    explicit Library(Memory* memory) : arena(memory) {}

    Arena arena;
    std::optional<spv::Module> module;
    nir::ShaderPtr translated;
    std::pmr::unordered_set<std::pmr::string> requested{&arena};
  };

  void load(Library& library, const std::string& path, unsigned pointer_bits) const;
  void provide(Library& library, Vector<std::string_view> wanted);
  nir::ShaderPtr translate_exports(const spv::Module& module, std::span<const std::string_view> names);

  Context& context_;
  std::pmr::string directory_;
  std::array<std::optional<Library>, 2> libraries_;
};

}  // namespace spinir::vtn
