#include "pipe/compound.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace spinir::pipe {

void run_expanded(std::span<const Command> commands, const Runner& device) {
  const Runner nested = [&](std::span<const Command> parts) { run_expanded(parts, device); };
  // What has not run yet is `planned`, and then the commands from `start` on.
  std::vector<Command> planned;
  size_t start = 0;
  const auto run_up_to = [&](size_t end) {
    const std::span<const Command> plain = commands.subspan(start, end - start);
    if (!planned.empty()) {
      planned.insert(planned.end(), plain.begin(), plain.end());
      nested(std::exchange(planned, {}));
    } else if (!plain.empty()) {
      device(plain);
    }
  };
  for (size_t i = 0; i < commands.size(); ++i) {
    const auto* launch = std::get_if<Launch>(&commands[i]);
    const auto* compound = launch ? dynamic_cast<const CompoundShader*>(launch->shader.get()) : nullptr;
    if (!compound) continue;
    std::optional<std::vector<Command>> parts;
    try {
      parts = compound->plan(*launch);
    } catch (...) {
      run_up_to(i);
      throw;
    }
    if (parts) {
      planned.insert(planned.end(), commands.data() + start, commands.data() + i);
      std::ranges::move(*parts, std::back_inserter(planned));
    } else {
      run_up_to(i);
      compound->run(*launch, nested);
    }
    start = i + 1;
  }
  run_up_to(commands.size());
}

}  // namespace spinir::pipe
