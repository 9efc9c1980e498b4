#pragma once

#include <string>
#include <vector>

namespace spinir::test {

/// One row of a manifest: an entry point of a module.
struct CorpusEntry {
  std::string file;   ///< As the manifest spells it; the first directory names the set.
  std::string path;   ///< Where to read it.
  std::string stage;  ///< A name that `spirv2nir --stage` takes.
  std::string entry;
  std::string environment;  ///< `vulkan`, `opencl`, or `universal` for a shader that breaks a rule of Vulkan.
};

/// The rows of the manifest that SPINIR_CORPUS names. Empty when the variable is not set: the test then skips.
std::vector<CorpusEntry> corpus();

}  // namespace spinir::test
