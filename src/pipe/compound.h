#pragma once

#include <functional>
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
};

/// Gives `commands` to `device` in order, with each launch of a compound shader expanded in its place.
void run_expanded(std::span<const Command> commands, const Runner& device);

}  // namespace spinir::pipe
