#pragma once

#include <unordered_map>

#include "spinir/nir/builder.h"

namespace spinir::backend::ptx {

/// Puts instructions that NIR has no op for into a shader, as calls of imported functions that are named by their text.
/// In it, `%0` stands for the components of the result, and `%1` to `%9` for those of each operand; `[%1]` is for a
/// pointer into shared memory. Like any call, one stays where it is and may touch all memory, so those that only
/// compute are best chosen after the optimiser has run.
class Natives {
 public:
  explicit Natives(nir::Shader& shader) : shader_(shader), functions_(shader.memory()) {}

  /// One text must always have the same shapes.
  nir::Def* emit(nir::Builder& b, std::string_view text, nir::Shape result, std::initializer_list<nir::Def*> operands);

 private:
  nir::Shader& shader_;
  std::pmr::unordered_map<std::string_view, nir::Function*> functions_;
};

/// The text of such an instruction, or nothing. A module's own imports are refused before any is made.
inline std::string_view native_text(const nir::Instr& instr) {
  const auto* call = instr.try_as<nir::Call>();
  return call && !call->callee()->has_body() ? call->callee()->name : std::string_view();
}

}  // namespace spinir::backend::ptx
