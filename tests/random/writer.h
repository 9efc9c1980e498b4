#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "spirv/grammar.h"

namespace spinir::test::random {

using spv::Id;
using spv::Op;
using spv::StorageClass;
using Words = std::vector<uint32_t>;

template <class Enum>
constexpr uint32_t word(Enum value) {
  return static_cast<uint32_t>(value);
}

Words operator+(Words left, const Words& right);
Words literal(std::string_view text);
/// The low `bits` bits of a number.
Words literal(uint64_t value, unsigned bits);
void encode(Words& words, Op op, const Words& operands);

enum class Section : uint8_t { preamble, entry_point, annotations, declarations, functions };

/// Collects the sections of a module.
class Writer {
 public:
  Id new_id() { return bound_++; }
  void add(Section section, Op op, const Words& operands);
  void add(Section section, const Words& instructions);

  /// Declares a type, or with `type` a constant or a variable.
  Id declare(Op op, Id type, const Words& operands);
  /// The same, unless this function has declared its equal.
  Id intern(Op op, Id type, const Words& operands);
  void decorate(Id target, spv::Decoration decoration, const Words& operands = {});
  void decorate_member(Id target, uint32_t member, spv::Decoration decoration, const Words& operands = {});

  Words finish(uint32_t version) const;

 private:
  Id bound_ = 1;
  std::array<Words, word(Section::functions) + 1> sections_;
  std::map<Words, Id> interned_;
};

}  // namespace spinir::test::random
