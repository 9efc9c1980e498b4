#include <algorithm>

#include "backend/spirv/kernels/cells.h"
#include "backend/spirv/kernels/lowering.h"
#include "nir/lower/derefs.h"
#include "nir/lower/memory_access.h"
#include "nir/lower/scalarize.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::spirv::kernels {

using namespace nir;
using namespace formula;  // NOLINT(google-build-using-namespace)

namespace {

Def* deref_at(const Var& address, const Type* type) {
  Builder& b = address.builder();
  return b.deref_cast(b.int_to_ptr(Shape::pointer(Mode::global), address.def()), type);
}

/// Moves a stretch in the widest scalars that its alignment allows, up to four words at a time.
Def* move(const Var& start, const Stretch& stretch, Access access) {
  Builder& b = start.builder();
  const uint32_t scalar_size = stretch.shape.bits / 8;
  const uint32_t part_size = std::min(stretch.align, std::max(scalar_size, std::min(stretch.unit(), kWordSize)));
  const uint32_t num_parts = scalar_size * stretch.shape.components / part_size;
  const uint32_t most = part_size < kWordSize ? 1 : kWidestAccess / part_size;

  Vector<Def*> parts(b.shader().memory());
  if (stretch.value) parts = regroup(b, components_of(b, stretch.value), 8 * part_size);
  for (uint32_t first = 0; first < num_parts; first += most) {
    const uint32_t count = std::min(most, num_parts - first);
    const uint32_t align = align_after(stretch.align, uint64_t{first} * part_size);
    Def* deref =
        deref_at(iadd(start, stretch.offset + first * part_size), vector_type(integer_type(8 * part_size), count));
    if (stretch.value) {
      Def* value = make_vector(b, count, [&](unsigned i) { return parts[first + i]; });
      b.store_deref(deref, value, {static_cast<uint32_t>(bit_mask(count)), access, align});
    } else {
      std::ranges::copy(components_of(b, b.load(deref, {access, align})), std::back_inserter(parts));
    }
  }
  return stretch.value ? removed(b) : assemble(b, std::move(parts), stretch.shape);
}

Def* lower_atomic(const Var& address, const Instr& atomic, Access access) {
  const unsigned bits = 8 * unit_of(atomic);
  if (bits < 32) refuse("Vulkan has no atomic loads or stores of ", bits, " bits");
  const uint32_t* op = atomic.find(Index::atomic_op);
  const bool is_float = op && static_cast<AtomicOp>(*op) == AtomicOp::fadd;
  Def* deref = deref_at(address, scalar_type(is_float ? float_type(bits) : integer_type(bits)));
  return atomic_through(address.builder(), atomic, deref, access);
}

}  // namespace

void lower_global_accesses(Shader& shader) {
  rewrite(shader, [](Builder& b, Instr& instr) -> Def* {
    const std::optional<LoweredAccess> lowered = LoweredAccess::of(instr);
    if (!lowered) return nullptr;
    if (lowered->space != Space::global && lowered->space != Space::global_constant)
      refuse("a kernel cannot use ", instr.op);
    const Var address(b, instr.src(lowered->address_src()));
    const Access access = static_cast<Access>(*instr.find(Index::access)) & Access::volatile_;
    if (lowered->kind > AccessKind::store) return lower_atomic(address, instr, access);
    Def* result = removed(b);
    for_each_stretch(b, instr, [&](const Stretch& stretch) { result = move(address, stretch, access); });
    return result;
  });
}

}  // namespace spinir::backend::spirv::kernels
