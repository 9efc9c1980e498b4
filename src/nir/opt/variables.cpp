#include <array>
#include <bit>

#include "nir/opt/alias.h"
#include "nir/opt/passes.h"
#include "spinir/nir/ssa_builder.h"

namespace spinir::nir::opt {
namespace {

// A longer array stays in memory, and so does a part with more leaves that is copied.
constexpr uint32_t kMaxSplitChildren = 256;
constexpr uint32_t kMaxCopiedLeaves = 128;
constexpr uint32_t kMaxCopiedDepth = 12;
// A copy of so few leaves becomes loads and stores even between parts that stay in memory.
constexpr uint32_t kMaxExpandedLeaves = 32;
constexpr uint32_t kNoSlot = UINT32_MAX;

// Type::leaves gives up on a struct that holds an empty one, and HLSL has many of those.
bool is_small(const Type& type, uint32_t limit) {
  if (type.depth > kMaxCopiedDepth) return false;
  if (type.leaves != kManyLeaves) return type.leaves <= limit;
  std::array<const Type*, kMaxCopiedLeaves> parts;
  parts[0] = &type;
  uint32_t leaves = 0;
  for (uint32_t next = 0, size = 1; next < size; ++next) {
    const Type& part = *parts[next];
    if (part.leaves != kManyLeaves) {
      leaves += part.leaves;
      continue;
    }
    const bool is_fixed =
        part.is(TypeKind::struct_) || (part.is(TypeKind::array) && part.length.value != 0 && !part.length.open);
    if (!is_fixed || part.num_children() > parts.size() - size) return false;
    for (uint32_t i = 0; i < part.num_children(); ++i) parts[size++] = part.child(i);
  }
  return leaves <= limit;
}

/// A part of a variable that some deref names. It is split into its children, unless it is a leaf, which becomes a
/// slot of the SSA builder, or is whole, and becomes a variable of its own.
struct Part {
  const Type* type;
  Part* root;
  const Constant* initializer;  ///< Null, or perhaps a zero of a larger type.
  Variable* variable;           ///< Of a root, the original. Of a whole part, the one that it has become.
  Part** children = nullptr;
  uint32_t slot = kNoSlot;
  bool is_whole = false;
  bool is_indexed = false;
  bool is_copied = false;
  bool escapes = false;  ///< Of a root: something other than a load, a store or a copy has its address.
};

/// One side of a copy: a part that is split, or else memory.
struct Place {
  Part* part;
  Def* deref;
  uint32_t align;
};

class Promoter {
 public:
  Promoter(Optimizer& optimizer, Function& function, bool owns_globals)
      : optimizer_(optimizer),
        function_(function),
        scratch_(optimizer.fresh_scratch()),
        modes_(owns_globals ? kPrivateModes : modes_of(Mode::function_temp)),
        parts_(scratch_.array<Part*>(function.num_instrs)),
        roots_(&scratch_),
        uses_(&scratch_),
        pointer_phis_(&scratch_),
        copies_(&scratch_),
        ssa_(function, scratch_) {}

  void run() {
    for (Block& block : function_.blocks()) {
      for (Instr& instr : block.instrs()) analyse(block, instr);
      if (block.operand) note_escape(resolve(block.operand));
    }
    for (const Instr* phi : pointer_phis_) {
      for (Def* src : phi->srcs()) note_escape(resolve(src));
    }
    for (Part* root : roots_) prepare(*root);
    for (const auto& [block, instr] : uses_) rewrite(*block, *instr);
    ssa_.finish();
  }

 private:
  struct Use {
    Block* block;
    Instr* instr;
  };

  // Finding the parts.

  void analyse(Block& block, Instr& instr) {
    if (instr.kind() == OpKind::alu && !instr.shape.is_pointer()) return;
    resolve_srcs(instr);
    bool is_use = false;
    if (instr.op == Op::deref_var) {
      is_use = (parts_[instr.index] = root_of(*instr.as<DerefVar>().variable())) != nullptr;
    } else if (is_step(instr)) {
      if (Part* parent = part_of(instr.src(0))) is_use = (parts_[instr.index] = step_into(*parent, instr)) != nullptr;
    } else if (instr.op == Op::deref_cast && is_trivial_cast(instr)) {
      replace(block, instr, instr.src(0));
      optimizer_.changed = true;
    } else if (instr.op == Op::phi) {
      if (instr.shape.is_pointer()) pointer_phis_.push_back(&instr);
    } else {
      is_use = analyse_access(instr);
    }
    if (is_use) uses_.push_back({&block, &instr});
  }

  bool analyse_access(const Instr& instr) {
    const bool is_copy = instr.op == Op::copy_deref;
    const bool is_access = is_copy || instr.op == Op::load_deref || instr.op == Op::store_deref;
    bool is_use = false;
    for (unsigned i = 0; i < instr.num_srcs; ++i) {
      Part* part = part_of(instr.src(i));
      if (!part) continue;
      is_use = true;
      part->root->escapes |= !is_access || (i != 0 && !is_copy) ||
                             has(Access(*instr.find(i == 0 ? Index::access : Index::src_access)), Access::volatile_);
      part->is_copied |= is_copy;
      part->is_whole |= is_copy && !is_small(*part->type, kMaxCopiedLeaves);
    }
    return is_use && is_access;
  }

  void note_escape(const Def* def) {
    if (Part* part = part_of(def)) part->root->escapes = true;
  }

  Part* part_of(const Def* def) const { return def->index < parts_.size() ? parts_[def->index] : nullptr; }

  Part* root_of(Variable& variable) {
    if ((modes_of(variable.mode) & modes_) == 0) return nullptr;
    uint32_t& place = optimizer_.facts(variable).root;
    if (place < roots_.size() && roots_[place]->variable == &variable) return roots_[place];
    place = roots_.size();
    Part* root = roots_.emplace_back(new_part(variable.type, nullptr, variable.initializer));
    root->root = root;
    root->variable = &variable;
    root->escapes = optimizer_.facts(variable).addressed || variable.linkage != Linkage::internal ||
                    has(variable.decorations.access, Access::volatile_) ||
                    variable.decorations.get(Field::driver_location);
    return root;
  }

  Part* new_part(const Type* type, Part* root, const Constant* initializer) {
    const bool can_split =
        type->is(TypeKind::struct_) || ((type->is(TypeKind::array) || type->is(TypeKind::matrix)) &&
                                        !type->length.open && type->length.value <= kMaxSplitChildren);
    return scratch_.make<Part>(Part{.type = type,
                                    .root = root,
                                    .initializer = initializer,
                                    .variable = nullptr,
                                    .is_whole = !type->is_leaf() && !can_split});
  }

  // A component belongs to the part of its vector, and anything within a whole part to that.
  Part* step_into(Part& parent, const Instr& step) {
    if (parent.is_whole || parent.type->is_leaf()) return &parent;
    const uint64_t index =
        step.op == Op::deref_struct ? step.as<DerefStruct>().member() : step.src(1)->as_constant().value_or(UINT64_MAX);
    if (index < parent.type->num_children()) return &child(parent, index);
    parent.is_whole = parent.is_indexed = true;
    return &parent;
  }

  Part& child(Part& parent, uint32_t index) {
    if (!parent.children) parent.children = scratch_.array<Part*>(parent.type->num_children()).data();
    Part*& part = parent.children[index];
    if (part) return *part;
    const Constant* value = parent.initializer;
    if (value && !value->elements.empty()) value = value->element(index);
    return *(part = new_part(parent.type->child(index), parent.root, value));
  }

  // Rewriting.

  // Initial values are written first, since the SSA builder takes writes in program order.
  void prepare(Part& root) {
    root.is_whole |= root.escapes;
    Variable& variable = *root.variable;
    if (variable.mode == Mode::function_temp) describe(variable, root);
    if (root.is_whole || !root.initializer) return;
    Builder b(function_, {function_.first_block, function_.first_block->first});
    for (Vector<Part*> pending({&root}, &scratch_); !pending.empty();) {
      Part& part = *pending.back();
      pending.pop_back();
      if (part.is_whole) continue;
      if (part.type->is_leaf()) {
        ssa_.write(slot_of(part), *function_.first_block, b.constant(*initial_value(part)));
        continue;
      }
      for (uint32_t i = 0; i < part.type->num_children(); ++i) {
        if (!part.is_copied && !(part.children && part.children[i])) continue;
        pending.emplace_back(&child(part, i))->is_copied |= part.is_copied;
      }
    }
  }

  const Constant* initial_value(const Part& part) {
    if (!part.initializer || part.initializer->kind != ConstantKind::zero) return part.initializer;
    return optimizer_.shader.add_constant({.type = part.type, .kind = ConstantKind::zero});
  }

  uint32_t slot_of(Part& leaf) { return leaf.slot != kNoSlot ? leaf.slot : leaf.slot = ssa_.add_slots(1); }

  Variable* home_of(Part& part) {
    if (part.variable && part.variable->mode == Mode::function_temp) return part.variable;
    const Variable& original = *part.root->variable;
    Variable* local = function_.add_local(part.type);
    local->name = original.name;
    local->decorations.qualifiers = original.decorations.qualifiers & Qualifier::relaxed_precision;
    local->initializer = initial_value(part);
    optimizer_.variable_facts.resize(optimizer_.shader.num_variables);
    describe(*local, part);
    return part.variable = local;
  }

  void describe(const Variable& local, const Part& part) {
    VariableFacts& facts = optimizer_.facts(local);
    facts.contained = !part.escapes;
    facts.was_indexed = part.is_indexed && !part.escapes;
  }

  // From here on, only a deref of something that is split has a part.
  void rewrite(Block& block, Instr& instr) {
    resolve_srcs(instr);
    if (instr.is_deref()) return rewrite_deref(block, instr);
    if (!part_of(instr.src(0)) && !(instr.op == Op::copy_deref && must_expand(instr.as<CopyDeref>()))) return;
    Builder b = builder_at(function_, block, instr);
    if (instr.op == Op::load_deref) {
      // A stand-in of the SSA builder cannot carry a flag.
      Def* value = load(b, *instr.src(0));
      return replace(block, instr, has(instr.flags, InstrFlags::non_uniform) ? b.mov(value) : value);
    }
    if (const auto* copy = instr.try_as<CopyDeref>()) {
      expand_copy(b, *copy);
    } else {
      store(b, *instr.src(0), instr.src(1), instr.as<StoreDeref>().write_mask());
    }
    block.remove(&instr);
    optimizer_.changed = true;
  }

  bool must_expand(const CopyDeref& copy) const {
    return part_of(copy.source()) ||
           (is_small(*copy.dest()->type(), kMaxExpandedLeaves) && is_plain(copy.access(), copy.dest()) &&
            is_plain(copy.src_access(), copy.source()));
  }

  void rewrite_deref(Block& block, Instr& deref) {
    Part*& part = parts_[deref.index];
    if (deref.op != Op::deref_var && !part_of(deref.src(0))) {
      deref.shape = deref.src(0)->shape;
      part = nullptr;
    } else if (!part->is_whole) {
      block.remove(&deref);
      optimizer_.changed = true;
    } else if (Part& whole = *std::exchange(part, nullptr);
               deref.op != Op::deref_var || (deref.mode() != Mode::function_temp && !whole.escapes)) {
      replace(block, deref, builder_at(function_, block, deref).deref_var(home_of(whole)));
      optimizer_.changed = true;
    }
  }

  Def* read(Builder& b, Part& leaf) { return ssa_.read(slot_of(leaf), *b.cursor.block, leaf.type->shape); }

  Def* load(Builder& b, const Def& deref) {
    Part& leaf = *part_of(&deref);
    Def* value = read(b, leaf);
    return deref.type() == leaf.type ? value : b.vector_extract(value, deref.src(1));
  }

  void store(Builder& b, const Def& deref, Def* value, uint32_t write_mask) {
    Part& leaf = *part_of(&deref);
    // The variable that it points to may not escape after all.
    if (value->is_deref() && (modes_of(value->mode()) & modes_) != 0) optimizer_.triggers |= Trigger::variables;
    if (deref.type() != leaf.type) {
      value = b.vector_insert(read(b, leaf), value, deref.src(1));
    } else if (write_mask != lanes_of(value->shape)) {
      Def* old = read(b, leaf);
      std::array<AluSrc, kMaxComponents> lanes;
      for (unsigned i = 0; i < value->num_components(); ++i) lanes[i] = {(write_mask >> i & 1) != 0 ? value : old, i};
      value = b.vec(std::span(lanes).first(value->num_components()));
    }
    ssa_.write(slot_of(leaf), *b.cursor.block, value);
  }

  void expand_copy(Builder& b, const CopyDeref& copy) {
    copies_.push_back(
        {{part_of(copy.dest()), copy.dest(), copy.align()}, {part_of(copy.source()), copy.source(), copy.src_align()}});
    while (!copies_.empty()) {
      const auto [to, from] = copies_.back();
      copies_.pop_back();
      const Type* type = to.deref ? to.deref->type() : to.part->type;
      if (type->is_leaf()) {
        copy_leaf(b, copy, to, from);
      } else if (!to.part && !from.part && !is_small(*type, kMaxExpandedLeaves)) {
        b.copy_deref(to.deref, from.deref,
                     {copy.access(), to.align, copy.memory_scope(), copy.src_access(), from.align, copy.src_scope()});
      } else {
        for (uint32_t i = type->num_children(); i-- > 0;) {
          const Place to_child = child_place(b, to, i);
          copies_.emplace_back(to_child, child_place(b, from, i));
        }
      }
    }
  }

  void copy_leaf(Builder& b, const CopyDeref& copy, const Place& to, const Place& from) {
    Def* value = !from.part   ? b.load(from.deref, {copy.src_access(), from.align, copy.src_scope()})
                 : from.deref ? load(b, *from.deref)
                              : read(b, *from.part);
    const uint32_t mask = lanes_of(value->shape);
    if (!to.part) {
      b.store_deref(to.deref, value, {mask, copy.access(), to.align, copy.memory_scope()});
    } else if (to.deref) {
      store(b, *to.deref, value, mask);
    } else {
      ssa_.write(slot_of(*to.part), *b.cursor.block, value);
    }
  }

  Place child_place(Builder& b, const Place& parent, uint32_t index) {
    if (parent.part) {
      Part& part = child(*parent.part, index);
      return part.is_whole ? Place{nullptr, b.deref_var(home_of(part)), 0} : Place{&part, nullptr, 0};
    }
    const Type& type = *parent.deref->type();
    const uint32_t align = parent.align == 0 && has(type.flags, TypeFlags::packed) ? 1 : parent.align;
    Def* deref = b.deref_child(parent.deref, index);
    deref->flags |= parent.deref->flags & InstrFlags::non_uniform;
    return {nullptr, deref, align == 0 ? 0 : 1U << std::countr_zero(align | type.child_offset(index))};
  }

  Optimizer& optimizer_;
  Function& function_;
  Arena& scratch_;
  Modes modes_;
  std::span<Part*> parts_;  // By the index of a deref.
  Vector<Part*> roots_;
  Vector<Use> uses_;
  Vector<Instr*> pointer_phis_;
  Vector<std::pair<Place, Place>> copies_;
  SsaBuilder ssa_;
};

}  // namespace

void promote_variables(Optimizer& optimizer, Function& function, bool owns_globals) {
  Promoter(optimizer, function, owns_globals).run();
}

}  // namespace spinir::nir::opt
