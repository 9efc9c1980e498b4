// The passes that `--passes` and file tests can name. A row has the name, the keys of the options, one line of
// documentation, and the call.

#include "spinir/nir/lower_control_flow.h"
#include "spinir/nir/pass_queue.h"
#include "spinir/nir/validate.h"

namespace spinir::nir {
namespace {

using Options = const PassOptions&;

/// The call for a pass that has no options.
template <bool (*kPass)(Shader&)>
bool plain(Shader& shader, Options) {
  return kPass(shader);
}

// clang-format off
constexpr NamedPass kPasses[] = {
    {"validate", "", "Checks the shader, and changes nothing.",
     [](Shader& shader, Options) {
       validate(shader);
       return false;
     }},
    {"lower_control_flow", "switches returns continue_arms", "Lowers scopes, switches and far jumps to ifs and loops.",
     [](Shader& shader, Options o) {
       return lower_control_flow(shader, {.switches = o.flag("switches", true),
                                          .returns = o.flag("returns"),
                                          .continue_arms = o.flag("continue_arms")});
     }},
    {"convert_from_ssa", "", "Replaces phis with registers.", plain<convert_from_ssa>},
};
// clang-format on

}  // namespace

std::span<const NamedPass> named_passes() { return kPasses; }

}  // namespace spinir::nir
