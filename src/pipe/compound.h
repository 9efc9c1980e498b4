#pragma once

#include <functional>
#include <optional>
#include <span>

#include "pipe/commands.h"

namespace spinir::pipe {

/// Runs commands on a device. It returns when they are done, or throws.
using Runner = std::function<void(std::span<const Command>)>;

/// A shader that is made of other shaders of one device, and so works on every device. Its launches become plain
/// commands when their turn comes, and may depend on what earlier ones wrote.
class CompoundShader : public Shader {
 public:
  virtual void run(const Launch& launch, const Runner& runner) const = 0;
  /// The commands of a launch, if they can be known before earlier ones have run. The device then gets them together
  /// with their neighbours, so it need not wait for the host, and timestamps around them leave the host's work out.
  virtual std::optional<std::vector<Command>> plan(const Launch& /*launch*/) const { return std::nullopt; }
};

/// Gives `commands` to `device` in order, with each launch of a compound shader expanded in its place.
void run_expanded(std::span<const Command> commands, const Runner& device);

}  // namespace spinir::pipe
