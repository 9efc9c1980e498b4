#include "tools/common/stage.h"

#include <array>
#include <cctype>
#include <string>

#include "spinir/util/error.h"

namespace spinir::tools {
namespace {

constexpr std::array<std::string_view, nir::kNumStages> kShortNames = {
    "vs", "tcs", "tes", "gs", "fs", "cs", "task", "mesh", "rgen", "rahit", "rchit", "rmiss", "rint", "rcall", "cl"};

}  // namespace

nir::Stage parse_stage(std::string_view name) {
  std::string wanted;
  for (const unsigned char c : name) wanted += c == '-' ? '_' : static_cast<char>(std::tolower(c));
  std::string known;
  for (unsigned i = 0; i < nir::kNumStages; ++i) {
    const auto stage = static_cast<nir::Stage>(i);
    if (wanted == short_name(stage) || wanted == name_of(stage)) return stage;
    known += concat(" ", short_name(stage));
  }
  fail(ErrorCode::not_found, "unknown stage '", name, "'; the stages are:", known);
}

std::string_view short_name(nir::Stage stage) { return kShortNames[static_cast<unsigned>(stage)]; }

}  // namespace spinir::tools
