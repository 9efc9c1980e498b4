#include "nir/lower/memory_access.h"

#include <algorithm>
#include <array>
#include <bit>

#include "nir/lower/derefs.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

constexpr unsigned kNumKinds = 6;
constexpr unsigned kNumWritableOps = kNumKinds * static_cast<unsigned>(Space::ubo);

constexpr Op op_of(Space space, AccessKind kind) {
  const auto row = static_cast<unsigned>(space);
  const unsigned at = space < Space::ubo ? row * kNumKinds + static_cast<unsigned>(kind)
                                         : kNumWritableOps + row - static_cast<unsigned>(Space::ubo);
  return static_cast<Op>(static_cast<unsigned>(Op::load_ssbo) + at);
}
static_assert(op_of(Space::task_payload, AccessKind::atomic_swap) == Op::task_payload_atomic_swap);
static_assert(op_of(Space::kernel_input, AccessKind::load) == Op::load_kernel_input);

AccessKind kind_of(Op deref_op) {
  switch (deref_op) {
    case Op::load_deref: return AccessKind::load;
    case Op::store_deref: return AccessKind::store;
    case Op::deref_atomic_load: return AccessKind::atomic_load;
    case Op::deref_atomic_store: return AccessKind::atomic_store;
    case Op::deref_atomic: return AccessKind::atomic;
    default: return AccessKind::atomic_swap;
  }
}

uint32_t index_or(const Instr& instr, Index index, uint32_t fallback) {
  const uint32_t* value = instr.find(index);
  return value ? *value : fallback;
}

bool is_in_packed_struct(const Def* deref) {
  while (deref->op == Op::deref_struct || deref->op == Op::deref_array) {
    deref = deref->src(0);
    if (has(deref->type()->flags, TypeFlags::packed)) return true;
  }
  return false;
}

}  // namespace

std::optional<LoweredAccess> LoweredAccess::of(const Instr& instr) {
  if (instr.op < Op::load_ssbo || instr.op > Op::load_kernel_input) return std::nullopt;
  const unsigned at = static_cast<unsigned>(instr.op) - static_cast<unsigned>(Op::load_ssbo);
  if (at < kNumWritableOps) return {{static_cast<Space>(at / kNumKinds), static_cast<AccessKind>(at % kNumKinds)}};
  return {{static_cast<Space>(static_cast<unsigned>(Space::ubo) + at - kNumWritableOps), AccessKind::load}};
}

uint32_t bytes_spanned(const Instr& access) {
  const Shape shape = access.shape.empty() ? access.src(0)->shape : access.shape;
  return std::bit_width(index_or(access, Index::write_mask, bit_mask(shape.components))) * shape.bits / 8;
}

Def* insert_if_in_bounds(Builder& b, Instr* access, Def* offset, Def* size) {
  Def* zero = access->shape.empty() ? nullptr : b.imm(access->shape, 0);
  Def* room = b.usub_sat(size, offset);
  b.push_if(b.uge(room, b.imm32(bytes_spanned(*access))));
  b.insert(access);
  b.pop();
  return zero ? b.if_phi(access, zero) : access;
}

Def* AccessBuilder::emit(const Instr& original, const Address& address, Def* value) {
  const Type* type = original.src(0)->type();
  const AccessKind kind = kind_of(original.op);
  const bool is_plain = kind <= AccessKind::store;
  Shape shape = is_plain ? type->shape : (value ? value : &original)->shape;
  const bool is_boolean = shape.bits == 1;
  if (is_boolean) {
    shape.bits = 8;
    if (value) value = b_.b2i(value, 8);
  }
  const uint32_t declared = index_or(original, Index::align, 0);
  const Request request{original,
                        kind,
                        shape,
                        value,
                        index_or(original, Index::write_mask, 0),
                        declared != 0                          ? declared
                        : is_in_packed_struct(original.src(0)) ? 1
                                                               : shape.bits / 8U};
  const bool is_strided = is_plain && type->is(TypeKind::vector) && type->step() != shape.bits / 8U;
  Def* result = is_strided ? emit_components(request, address, type->step()) : emit_anywhere(request, address);
  return is_boolean && !value ? b_.ine(result, b_.imm(8, 0)) : result;
}

// For a column of a row-major matrix.
Def* AccessBuilder::emit_components(const Request& request, Address address, uint32_t stride) {
  std::array<AluSrc, kMaxComponents> parts;
  for (unsigned i = 0; i < request.shape.components; ++i, address.add_constant(stride)) {
    if (request.value && (request.write_mask >> i & 1) == 0) continue;
    Def* value = request.value ? b_.channel(request.value, i) : nullptr;
    const uint32_t align = align_after(request.align, uint64_t{i} * stride);
    parts[i] = emit_anywhere({request.original, request.kind, request.shape.bits, value, 1, align}, address);
  }
  return request.value ? request.value : b_.vec(std::span(parts).first(request.shape.components));
}

Def* AccessBuilder::emit_anywhere(const Request& request, const Address& address) {
  return address.space == Space::generic ? emit_generic(request, address, Space::scratch)
                                         : emit_in_space(request, address);
}

// Tests for scratch and then for shared memory; what is left is global.
Def* AccessBuilder::emit_generic(const Request& request, const Address& address, Space first) {
  if (first == Space::global) return emit_in_space(request, addresses_.narrow(address, first));
  const bool is_scratch = first == Space::scratch;
  const Space next = is_scratch ? Space::shared : Space::global;
  const bool is_possible =
      is_scratch ? generic_targets_.contains(Mode::function_temp) || generic_targets_.contains(Mode::shader_temp)
                 : generic_targets_.contains(Mode::shared);
  if (!is_possible) return emit_generic(request, address, next);
  b_.push_if(addresses_.is_in(address, first));
  Def* near = emit_in_space(request, addresses_.narrow(address, first));
  b_.next_arm();
  Def* far = emit_generic(request, address, next);
  b_.pop();
  return near->shape.empty() ? near : b_.if_phi(near, far);
}

Def* AccessBuilder::emit_in_space(const Request& request, const Address& address) {
  const Instr& original = request.original;
  const bool is_read_only = address.space >= Space::ubo;
  require(!is_read_only || !request.value, original.op, " writes to ", address.mode, ", which is read-only");
  const LoweredAccess access{address.space, is_read_only ? AccessKind::load : request.kind};

  std::array<Def*, 4> srcs{};
  size_t count = 0;
  if (access.is_store()) srcs[count++] = request.value;
  if (access.has_buffer()) srcs[count++] = address.buffer;
  srcs[count++] = address.base ? addresses_.global_address(address) : addresses_.total(address);
  if (access.kind >= AccessKind::atomic) {
    for (Def* operand : original.srcs().subspan(1)) srcs[count++] = operand;
  }
  const Shape shape = access.is_store() ? Shape() : request.shape;
  Instr* instr = b_.emit(op_of(access.space, access.kind), shape, {}, {}, {}, std::span(srcs).first(count));
  instr->flags = original.flags;

  const auto set = [&](Index index, uint32_t value) {
    if (uint32_t* word = instr->find(index)) *word = value;
  };
  for (const Index index : {Index::memory_scope, Index::semantics, Index::atomic_op})
    set(index, index_or(original, index, 0));
  set(Index::access, index_or(original, Index::access, 0) | static_cast<uint32_t>(address.access));
  set(Index::align, std::max(request.align, address.alignment()));
  set(Index::write_mask, request.write_mask);
  set(Index::param_idx, address.param);
  if (formats_[address.mode] != AddressFormat::bounded_global64) return instr;
  b_.cursor.block->remove(instr);
  return insert_if_in_bounds(b_, instr, addresses_.total(address), address.size);
}

}  // namespace spinir::nir
