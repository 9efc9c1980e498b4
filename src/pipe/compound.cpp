#include "pipe/compound.h"

namespace spinir::pipe {

void run_expanded(std::span<const Command> commands, const Runner& device) {
  size_t start = 0;
  for (size_t i = 0; i < commands.size(); ++i) {
    const auto* launch = std::get_if<Launch>(&commands[i]);
    const auto* compound = launch ? dynamic_cast<const CompoundShader*>(launch->shader.get()) : nullptr;
    if (!compound) continue;
    if (start < i) device(commands.subspan(start, i - start));
    compound->run(*launch, [&](std::span<const Command> parts) { run_expanded(parts, device); });
    start = i + 1;
  }
  if (start < commands.size()) device(commands.subspan(start));
}

}  // namespace spinir::pipe
