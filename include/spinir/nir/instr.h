#pragma once

#include <bit>
#include <cassert>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>

#include "spinir/nir/op_info.h"
#include "spinir/nir/shape.h"

namespace spinir::nir {

class Function;
struct Constant;
struct Instr;
struct Type;
struct Variable;

/// An instruction is its own result. This name is for one that is used as a value.
using Def = Instr;

/// The freedoms that make floating point inexact.
constexpr InstrFlags kFastMath = InstrFlags::nnan | InstrFlags::ninf | InstrFlags::nsz | InstrFlags::arcp |
                                 InstrFlags::contract | InstrFlags::reassoc;

/// For each component that an ALU op reads, the component of the source that supplies it.
struct Swizzle {
  static constexpr Swizzle identity() { return {0xfedcba9876543210}; }
  static constexpr Swizzle splat(unsigned component) { return {component * uint64_t{0x1111111111111111}}; }

  constexpr unsigned operator[](unsigned i) const { return nibbles >> (4 * i) & 15; }
  constexpr void set(unsigned i, unsigned component) {
    nibbles = (nibbles & ~(uint64_t{15} << (4 * i))) | uint64_t{component} << (4 * i);
  }
  /// With zeros after the first 1 to 16. Instructions hold this form, so that equal swizzles have equal bits.
  constexpr Swizzle first(unsigned count) const { return {nibbles & ~uint64_t{0} >> (-4 * count % 64)}; }
  constexpr bool operator==(const Swizzle&) const = default;

  uint64_t nibbles = 0;
};

/// The header of an instruction. Its sources follow it, and then its payload in 8-byte words:
///
///   alu         a swizzle for each source
///   load_const  the zero-extended bits of each component
///   others      a pointer for each ref, then 32 bits for each index, padded with zero
///
/// So two instructions mean the same if their headers (links and index apart) and trailing bytes are equal.
struct Instr {
  const OpInfo& info() const { return op_info(op); }
  OpKind kind() const { return info().kind; }
  bool is(OpProperty property) const { return has(info().properties, property); }
  bool is_deref() const { return op >= Op::deref_var && op <= Op::deref_sampled_image; }
  unsigned bit_size() const { return shape.bits; }
  unsigned num_components() const { return shape.components; }
  Mode mode() const { return shape.mode(); }

  std::span<Def*> srcs() const { return {reinterpret_cast<Def**>(const_cast<Instr*>(this) + 1), num_srcs}; }
  Def* src(unsigned i) const { return srcs()[i]; }
  std::span<uint64_t> payload() const { return {reinterpret_cast<uint64_t*>(srcs().data() + num_srcs), payload_words}; }

  /// Of an ALU op.
  Swizzle swizzle(unsigned i) const { return {payload()[i]}; }
  void set_swizzle(unsigned i, Swizzle value) { payload()[i] = value.first(components_read(i)).nibbles; }
  unsigned components_read(unsigned i) const {
    if (op == Op::vec) return 1;
    const unsigned fixed = info().srcs[i].components;
    return fixed != 0 ? fixed : shape.components;
  }

  /// Of a load_const.
  uint64_t value(unsigned component = 0) const { return payload()[component]; }
  /// The value, if this is a scalar load_const.
  std::optional<uint64_t> as_constant() const {
    return op == Op::load_const && shape.components == 1 ? std::optional(value()) : std::nullopt;
  }

  /// The pointee of a deref, the image of a tex instruction, or the `type` of an intrinsic.
  const Type* type() const { return static_cast<const Type*>(refs()[0]); }
  void set_type(const Type* type) { refs()[0] = const_cast<Type*>(type); }
  void** refs() const { return reinterpret_cast<void**>(payload().data()); }
  std::span<uint32_t> indices() const { return {index_words(info().num_refs), info().num_indices}; }
  /// Null if the op has no such index. The views are faster where the op is known.
  uint32_t* find(Index wanted) const;

  template <class View>
  View& as() const {
    assert(View::matches(op));
    return static_cast<View&>(const_cast<Instr&>(*this));
  }
  template <class View>
  View* try_as() const {
    return View::matches(op) ? &as<View>() : nullptr;
  }

  /// Makes an instruction that is in no block stand for `def`. There are no use lists: users catch up by resolve().
  void alias(Def* def) {
    op = Op::alias;
    prev = def;
  }

  Instr* next;
  Instr* prev;
  uint32_t index;  ///< Below Function::num_instrs and unique there, for side arrays.
  uint32_t num_srcs;
  Op op;
  Shape shape;
  InstrFlags flags;
  Rounding rounding;
  uint8_t payload_words;

 protected:
  uint32_t* index_words(unsigned num_refs) const { return reinterpret_cast<uint32_t*>(payload().data() + num_refs); }
};

static_assert(sizeof(void*) != 8 || sizeof(Instr) == 32);
static_assert(sizeof(void*) == sizeof(uint64_t), "refs and sources are laid out as 8-byte words");

/// A constant index, or zero if the op has none such.
template <class Value>
Value index_of(const Instr& instr, Index index) {
  const uint32_t* word = instr.find(index);
  return static_cast<Value>(word ? *word : 0);
}

Def* resolve_alias(Def* alias);

/// What a def stands for by now.
inline Def* resolve(Def* def) { return def->op == Op::alias ? resolve_alias(def) : def; }

inline void resolve_srcs(Instr& instr) {
  for (Def*& src : instr.srcs()) src = resolve(src);
}

/// The variable that a chain of derefs starts from, or null if a cast is in the way.
Variable* deref_variable(const Def* deref);

/// The function that a call or an intrinsic runs, or null.
inline Function* callee_of(const Instr& instr) {
  const OpInfo& info = instr.info();
  return info.num_refs != 0 && info.refs[0] == RefKind::callee ? static_cast<Function*>(instr.refs()[0]) : nullptr;
}

/// The view of all tex ops. A sparse one returns five components, or two with a comparator; the last is the code.
struct Tex : Instr {
  static bool matches(Op other) { return op_info(other).kind == OpKind::tex; }
  struct Indices {
    BaseType dest_type{};
    uint32_t component{};  ///< The one that tg4 gathers.
    bool sparse{};
  };

  TexSrc tex_srcs() const { return static_cast<TexSrc>(index_words(1)[0]); }
  BaseType dest_type() const { return static_cast<BaseType>(index_words(1)[1]); }
  uint32_t component() const { return index_words(1)[2]; }
  bool sparse() const { return index_words(1)[3] != 0; }

  /// Null if absent. Without a sampler_deref, a texture_deref to a sampled image supplies the sampler too.
  Def* get(TexSrc which) const {
    const auto below = static_cast<uint32_t>(tex_srcs()) & (static_cast<uint32_t>(which) - 1);
    return has(tex_srcs(), which) ? src(std::popcount(below)) : nullptr;
  }
};

}  // namespace spinir::nir
