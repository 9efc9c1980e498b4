#include <algorithm>
#include <bit>
#include <unordered_set>

#include "nir/lower/derefs.h"
#include "spinir/nir/rewrite.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

// Past this many leaves or chunks, a loop is smaller than an access for each.
constexpr unsigned kLongestUnrolled = 16;
constexpr uint32_t kMaxExpansion = 1U << 18;
constexpr uint32_t kWidestChunk = 16;

bool is_looped(const Type* type) { return type->is(TypeKind::array) && type->leaves > kLongestUnrolled; }

/// Counts the parts of a value that each get instructions of their own.
class Expansion {
 public:
  explicit Expansion(Memory* memory) : seen_(memory) {}

  /// `value` is null if it is no constant.
  void add(const Type* type, const Constant* value) {
    if (budget_-- == 0) fail(ErrorCode::limit, "a value has more parts than the limit of ", kMaxExpansion);
    if (type->is_leaf()) return;
    const bool is_listed = value && value->kind == ConstantKind::composite;
    // A long table is in step with the input, unless it is used over and over.
    if (is_listed && seen_.insert(value).second) budget_ += kLongestUnrolled * value->elements.size();
    const uint32_t count = is_looped(type) && !is_listed ? 1 : type->num_children();
    for (uint32_t i = 0; i < count; ++i)
      add(type->child(i), value && !value->elements.empty() ? value->elements[is_listed ? i : 0] : nullptr);
  }

 private:
  uint64_t budget_ = kMaxExpansion;
  std::pmr::unordered_set<const Constant*> seen_;
};

/// One end of a copy.
struct Side {
  Side moved(Def* child, uint64_t offset) const {
    const bool is_packed = align == 0 && has(deref->type()->flags, TypeFlags::packed);
    return {child, access, is_packed ? 1 : align_after(align, offset), scope};
  }
  Side child(Builder& b, uint32_t index) const {
    return moved(b.deref_child(deref, index), deref->type()->child_offset(index));
  }
  Side element(Builder& b, Def* index) const { return moved(b.deref_array(deref, index), deref->type()->step()); }

  Def* deref;
  Access access;
  uint32_t align;
  Scope scope;
};

template <class Copy>
std::pair<Side, Side> sides_of(const Copy& copy) {
  return {{copy.dest(), copy.access(), copy.align(), copy.memory_scope()},
          {copy.source(), copy.src_access(), copy.src_align(), copy.src_scope()}};
}

void copy_leaf(Builder& b, const Side& to, const Side& from) {
  Def* value = b.load(from.deref, {from.access, from.align, from.scope});
  const uint32_t mask = bit_mask(value->num_components());
  b.store_deref(to.deref, value, {mask, to.access, to.align, to.scope});
}

void copy_value(Builder& b, const Side& to, const Side& from) {
  const Type* type = to.deref->type();
  if (type->is_leaf()) {
    copy_leaf(b, to, from);
  } else if (is_opaque(*type)) {
    b.copy_deref(to.deref, from.deref, {to.access, to.align, to.scope, from.access, from.align, from.scope});
  } else if (is_looped(type)) {
    Def* count = type->length.open ? b.u2u(b.constant(*type->length.open), 32) : b.imm32(type->length.value);
    b.for_range(count, [&](Def* i) {
      const Side element = to.element(b, i);
      copy_value(b, element, from.element(b, i));
    });
  } else {
    for (uint32_t i = 0; i < type->num_children(); ++i) {
      const Side child = to.child(b, i);
      copy_value(b, child, from.child(b, i));
    }
  }
}

// Copies the `index`th run of `bytes` bytes.
void copy_chunk(Builder& b, Side to, Side from, uint32_t bytes, Def* index) {
  const Type* type = bytes <= 4 ? scalar_type(integer_type(bytes * 8)) : vector_type(BaseType::uint32, bytes / 4);
  for (Side* side : {&to, &from}) {
    side->deref = b.deref_ptr_as_array(b.deref_cast(side->deref, type), index);
    side->align = bytes;
  }
  copy_leaf(b, to, from);
}

// Unlike Builder::for_range(), this counts in the size of `end`.
void copy_chunks(Builder& b, const Side& to, const Side& from, uint32_t bytes, Def* first, Def* end) {
  Construct* loop = b.push_loop();
  Def* i = b.function().add_phi(*b.cursor.block, end->shape, 2);
  b.push_if(b.uge(i, end));
  b.jump_break(loop);
  b.pop();
  copy_chunk(b, to, from, bytes, i);
  i->srcs()[0] = first;
  i->srcs()[1] = b.iadd(i, b.imm(end->shape, 1));
  b.pop();
}

void emit_memcpy(Builder& b, const MemcpyDeref& copy) {
  const auto [to, from] = sides_of(copy);
  const uint32_t widest = std::clamp(std::min(to.align, from.align), 1U, kWidestChunk);
  // An index is signed, and a size is not.
  const Shape shape = std::max<unsigned>(copy.size()->bit_size(), b.shader().types.pointer_bits);
  const auto known = copy.size()->as_constant();
  if (!known) {
    Def* size = b.u2u(copy.size(), shape.bits);
    Def* count = b.ushr(size, b.imm32(std::countr_zero(widest)));
    copy_chunks(b, to, from, widest, b.imm(shape, 0), count);
    if (widest > 1) copy_chunks(b, to, from, 1, b.iand(size, b.imm(shape, 0 - uint64_t{widest})), size);
    return;
  }
  uint64_t done = 0;
  if (*known / widest > kLongestUnrolled) {
    Def* count = b.imm(shape, *known / widest);
    copy_chunks(b, to, from, widest, b.imm(shape, 0), count);
    done = *known - *known % widest;
  }
  for (uint32_t bytes = widest; bytes != 0; bytes /= 2) {
    for (; *known - done >= bytes; done += bytes) copy_chunk(b, to, from, bytes, b.imm32(done / bytes));
  }
}

bool touches(const Instr& copy, Modes modes) {
  return modes.contains(copy.src(0)->mode()) || modes.contains(copy.src(1)->mode());
}

}  // namespace

void require_expandable(const Type* type) { Expansion(std::pmr::null_memory_resource()).add(type, nullptr); }

void require_expandable(const Variable& variable, Memory* memory) {
  Expansion(memory).add(variable.type, variable.initializer);
}

bool emit_copy(Builder& b, const CopyDeref& copy) {
  const Type* type = copy.dest()->type();
  if (!type->is_leaf() && is_opaque(*type)) return false;
  require_expandable(type);
  const auto [to, from] = sides_of(copy);
  copy_value(b, to, from);
  return true;
}

bool lower_var_copies(Shader& shader, Modes modes) {
  return rewrite(shader, [&](Builder& b, CopyDeref& copy) -> Def* {
    return touches(copy, modes) && emit_copy(b, copy) ? removed(b) : nullptr;
  });
}

bool lower_memcpy(Shader& shader, Modes modes) {
  return rewrite(shader, [&](Builder& b, MemcpyDeref& copy) -> Def* {
    if (!touches(copy, modes)) return nullptr;
    emit_memcpy(b, copy);
    return removed(b);
  });
}

}  // namespace spinir::nir
