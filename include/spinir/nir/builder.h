#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "spinir/nir/shader.h"
#include "spinir/nir/views.h"

namespace spinir::nir {

/// A place for new instructions: in `block`, ahead of `before` or at the end.
struct Cursor {
  static Cursor end_of(Block& block) { return {&block, nullptr}; }
  static Cursor after_phis(Block& block);

  Block* block = nullptr;
  Instr* before = nullptr;
};

/// Some components of a def, as the source of an ALU op. A single one is repeated to match the other sources.
struct AluSrc {
  AluSrc() = default;
  AluSrc(Def* whole) : def(whole), swizzle(Swizzle::identity()), count(whole->shape.components) {}  // NOLINT
  AluSrc(Def* vector, unsigned component) : def(vector), swizzle(Swizzle::splat(component)), count(1) {}
  AluSrc(Def* vector, Swizzle components, unsigned size) : def(vector), swizzle(components), count(size) {}
  // Field by field. A source is mostly copied right after it was made, and one wide load of two fresh stores stalls.
  AluSrc(const AluSrc& other) : AluSrc(other.def, other.swizzle, other.count) {}
  AluSrc& operator=(const AluSrc& other) {  // NOLINT(bugprone-unhandled-self-assignment,cert-oop54-cpp)
    def = other.def;
    swizzle = other.swizzle;
    count = other.count;
    return *this;
  }
  /// What an existing ALU op reads as its source `i`.
  static AluSrc of(const Instr& alu, unsigned i) { return {alu.src(i), alu.swizzle(i), alu.components_read(i)}; }

  Def* def;
  Swizzle swizzle;
  unsigned count;
};

struct TexOperand {
  TexSrc kind;
  Def* def;  ///< Null ones are left out.
};

/// Emits instructions and control flow at a cursor, as they are asked for. It simplifies nothing but identities of its
/// own making, such as a conversion to the same size.
class Builder {
 public:
  /// At the end of the function. One without a body is given its first block.
  explicit Builder(Function& target);
  /// In no function yet.
  Builder() = default;
  Builder(Function& target, Cursor at) : cursor(at), function_(&target) {}

  Function& function() const { return *function_; }
  Shader& shader() const { return function_->shader; }

  Instr* insert(Instr* instr) {
    cursor.block->insert(instr, cursor.before);
    return location.known() ? locate(instr) : instr;
  }

  // Constants.

  Def* load_const(Shape shape, std::span<const uint64_t> components);
  /// Every component holds the low bits of `bits`.
  Def* imm(Shape shape, uint64_t bits);
  Def* imm32(uint32_t bits) { return imm(32, bits); }
  Def* imm_bool(bool value) { return imm(1, value ? 1 : 0); }
  /// Every component holds `value`, rounded to the bit size.
  Def* imm_float(Shape shape, double value);
  Def* undef(Shape shape);
  /// The value of a constant with a leaf type, open or not.
  Def* constant(const Constant& value);
  /// Stores a constant of any type, leaf by leaf. Long runs of one value become a loop.
  void store_constant(Def* deref, const Constant& value);

  // ALU ops.

  /// The result is as wide as the widest source. `bits` is for conversions.
  Def* alu(Op op, std::span<const AluSrc> srcs, unsigned bits = 0);
  Def* alu(Op op, std::initializer_list<AluSrc> srcs, unsigned bits = 0) { return alu(op, std::span(srcs), bits); }
  /// The same where the result's shape is known, and each source has as many components.
  Def* elementwise(Op op, Shape shape, std::initializer_list<Def*> srcs) {
    Instr* instr = create_alu(op, shape, srcs.size());
    for (size_t i = 0; i < srcs.size(); ++i) {
      instr->srcs()[i] = srcs.begin()[i];
      instr->payload()[i] = Swizzle::identity().first(shape.components).nibbles;
    }
    return insert(instr);
  }
  /// Returns `value` itself for i2i, u2u and f2f to its own size.
  Def* convert(Op op, Def* value, unsigned bits);
  /// One component from each source.
  Def* vec(std::span<const AluSrc> components);
  Def* vec(std::initializer_list<AluSrc> components) { return vec(std::span(components)); }
  /// The components as a def: a mov, unless they are the whole of one.
  Def* swizzle(AluSrc components);
  Def* channel(Def* vector, unsigned component) {
    return vector->num_components() == 1 ? vector : pick(vector, Swizzle{component}, 1);
  }
  Def* channels(Def* vector, unsigned first, unsigned count);
  Def* vector_insert(Def* vector, Def* scalar, unsigned component);
  /// With an index of any integer size. One out of range selects some component, or none to replace.
  Def* vector_extract(Def* vector, Def* index);
  Def* vector_insert(Def* vector, Def* scalar, Def* index);
  /// For any number of components.
  Def* fdot(Def* a, Def* b);
  /// The components combined by a binary op, from the left.
  Def* fold_components(Op op, Def* vector);
  /// The same bits in components of another size.
  Def* bitcast(Def* value, unsigned bits);

  // Memory.

  Def* deref_var(Variable* variable);
  Def* deref_array(Def* parent, Def* index);
  Def* deref_struct(Def* parent, uint32_t member);
  /// A member, or an element at a constant index.
  Def* deref_child(Def* parent, uint32_t index);
  Def* deref_ptr_as_array(Def* parent, Def* index, uint32_t stride = 0);
  Def* deref_cast(Def* pointer, const Type* type, Mode mode, uint32_t align = 0);
  Def* deref_cast(Def* pointer, const Type* type) { return deref_cast(pointer, type, pointer->mode()); }
  Def* deref_sampled_image(Def* image, Def* sampler, const Type* type);
  Def* load(Def* deref, const LoadDeref::Indices& indices = {}) {
    return load_deref(deref->type()->shape, deref, indices);
  }
  Instr* store(Def* deref, Def* value, Access access = Access::none) {
    return store_deref(deref, value, {.write_mask = (1U << value->num_components()) - 1, .access = access});
  }

  // Other instructions.

  Instr* call(Function* callee, std::span<Def* const> arguments);
  Def* param(uint32_t index) { return load_param(function_->params[index].type->shape, {.param_idx = index}); }
  /// The operands may come in any order.
  Def* tex(Op op, Shape shape, const Type* image, std::span<const TexOperand> operands, const Tex::Indices& indices);
  /// Any op that has refs and indices for a payload. `rest` follows `srcs`, and missing indices are zero.
  Instr* emit(Op op, Shape shape, std::initializer_list<Def*> srcs, std::initializer_list<const void*> refs = {},
              std::initializer_list<uint32_t> indices = {}, std::span<Def* const> rest = {});

#include "spinir/nir/builder_ops.inc"

  // Control flow. A push splits the block at the cursor and moves the cursor into the first arm; what followed the
  // cursor now stands in the merge. After a jump, the next call must be next_arm() or pop().

  Construct* push_if(Def* condition) { return push(ConstructKind::if_, 2, condition); }
  Construct* push_loop() { return push(ConstructKind::loop, 2, nullptr); }
  Construct* push_scope() { return push(ConstructKind::scope, 1, nullptr); }
  /// `num_arms` counts the default.
  Construct* push_switch(Def* selector, std::span<const SwitchCase> cases, uint32_t num_arms);
  /// Moves on to the else arm, the continue arm or the next case.
  void next_arm();
  /// Closes the remaining arms and moves to the top of the merge.
  void pop();
  /// Just after pop() of an if whose arms both fall.
  Def* if_phi(Def* then_value, Def* else_value);

  void jump_break(Construct* construct) { jump(Exit::break_, construct); }
  void jump_continue(Construct* loop) { jump(Exit::continue_, loop); }
  void jump_return(Def* value = nullptr) { jump(Exit::return_, nullptr, value); }
  void jump_unreachable() { jump(Exit::unreachable, nullptr); }
  /// Whether control can arrive at the cursor. If not, nothing may be emitted.
  bool is_reachable() const { return cursor.block->is_reachable(); }

  /// Emits `body(i)` in a loop over the 32-bit i from 0 up to `count`.
  template <class Body>
  void for_range(Def* count, Body body) {
    Def* i = begin_range(count);
    body(i);
    end_range(i);
  }

  Cursor cursor;
  InstrFlags flags = InstrFlags::none;  ///< Given to each ALU op, as far as they apply to it.
  Rounding rounding = Rounding::none;   ///< Given to each ALU op that takes or yields a float.
  Location location;

 private:
  [[gnu::cold]] Instr* locate(Instr* instr);

  Instr* create_alu(Op op, Shape shape, unsigned num_srcs) {
    const InstrFlags allowed = op_info(op).flags;
    Instr* instr = function_->create_instr(op, shape, num_srcs, num_srcs);
    instr->flags = flags & allowed;
    if (has(allowed, InstrFlags::flush_denorms)) instr->rounding = rounding;
    return instr;
  }
  template <size_t kCount>
  Def* alu_of(Op op, std::span<const AluSrc, kCount> srcs, unsigned bits);
  Def* pick(Def* vector, Swizzle chosen, unsigned count);

  /// emit(), for a caller that knows how many indices the op has. The loops then unroll to a few stores.
  [[gnu::always_inline]] Instr* emit_sized(Op op, Shape shape, std::initializer_list<Def*> srcs,
                                           std::initializer_list<const void*> refs, unsigned num_indices,
                                           std::initializer_list<uint32_t> indices, std::span<Def* const> rest = {}) {
    const unsigned index_words = (num_indices + 1) / 2;
    Instr* instr = function_->create_instr(op, shape, srcs.size() + rest.size(), refs.size() + index_words);
    Def** src = instr->srcs().data();
    for (Def* def : srcs) *src++ = def;
    for (Def* def : rest) *src++ = def;
    auto* ref = reinterpret_cast<void**>(src);
    for (const void* target : refs) *ref++ = const_cast<void*>(target);
    auto* words = reinterpret_cast<uint32_t*>(ref);
    for (unsigned i = 0; i < 2 * index_words; ++i) words[i] = i < indices.size() ? indices.begin()[i] : 0;
    return insert(instr);
  }

  Construct* push(ConstructKind kind, uint32_t num_arms, Def* operand);
  void jump(Exit exit, Construct* target, Def* operand = nullptr);
  void close_arm();
  Def* begin_range(Def* count);
  void end_range(Def* i);

  Function* function_ = nullptr;
};

}  // namespace spinir::nir
