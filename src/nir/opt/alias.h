#pragma once

#include <cstdint>

#include "spinir/nir/shader.h"

namespace spinir::nir::opt {

/// A bit for each Mode.
using Modes = uint32_t;

template <class... Each>
constexpr Modes modes_of(Each... mode) {
  return ((Modes{1} << static_cast<unsigned>(mode)) | ...);
}

constexpr Modes kPrivateModes = modes_of(Mode::function_temp, Mode::shader_temp);
constexpr Modes kConstantModes = modes_of(Mode::shader_in, Mode::uniform, Mode::ubo, Mode::push_const, Mode::constant);

/// The modes through which memory of `mode` can be seen.
Modes overlapping_modes(Mode mode);

/// The modes that an instruction with an effect may write, or let other invocations' writes show in.
Modes modes_written(const Instr& instr);

/// Accesses with one of these are performed as they are written.
constexpr Access kOrderedAccess = Access::volatile_ | Access::coherent | Access::available | Access::visible;

/// Whether a deref picks a part of its parent.
inline bool is_step(const Def& deref) { return deref.op == Op::deref_array || deref.op == Op::deref_struct; }

/// Where a chain of members and elements starts.
struct Origin {
  Variable* variable;  ///< Null for any other pointer.
  Access access;       ///< What the variable and the members on the way declare.
};
Origin origin_of(const Def* deref);

/// The variable or parameter that a pointer was derived from, or else some pointer on the way.
const Def* object_of(const Def* pointer);

inline bool is_plain(Access access, const Def* deref) { return !has(access | origin_of(deref).access, kOrderedAccess); }

/// A leaf in memory, and the components of it that a deref names.
struct Slice {
  explicit Slice(const Def* deref) : leaf(deref) {
    if (deref->op != Op::deref_array || !deref->src(0)->type()->is(TypeKind::vector)) return;
    const uint64_t component = deref->src(1)->as_constant().value_or(UINT64_MAX);
    if (component >= deref->src(0)->type()->length.value) return;
    leaf = deref->src(0);
    first = component;
  }

  const Def* leaf;
  unsigned first = 0;
};

/// Whether a deref names a part of a variable that is sure to exist.
bool has_constant_path(const Def* deref);

/// Whether a cast gives its parent again.
bool is_trivial_cast(const Instr& cast);

enum class Overlap : uint8_t {
  none,
  unknown,
  covers,  ///< The second is the first, or a part of it.
};
Overlap overlap(const Function& function, const Def* first, const Def* second);

}  // namespace spinir::nir::opt
