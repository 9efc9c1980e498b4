// Blocks, branches and phis. Empty arms get no block, and an if that only leaves a construct gets no merge.

#include <algorithm>

#include "backend/spirv/emitter.h"
#include "mapping/mapping.h"

namespace spinir::backend::spirv {
namespace {

using nir::Block;
using nir::Construct;
using nir::ConstructKind;
using nir::Exit;

bool is_written_where_used(const Instr& instr) {
  return instr.op == Op::load_const || instr.op == Op::undefined || instr.op == Op::null_ptr ||
         instr.op == Op::deref_var || instr.op == Op::deref_array || instr.op == Op::deref_struct;
}

// Whether a block does nothing but lead to one other.
bool only_leads_on(const Block& block) {
  for (const Instr& instr : block.instrs()) {
    if (!is_written_where_used(instr)) return false;
  }
  return block.successor() != nullptr;
}

bool ends_invocation(Op op) {
  return op == Op::terminate || op == Op::ignore_ray_intersection || op == Op::terminate_ray ||
         op == Op::launch_mesh_workgroups || op == Op::abort;
}

bool has_phis(const Block& block) { return block.first && block.first->op == Op::phi; }

// The type that a def will have, as far as that can be told before it is written. Void if it could be any.
BaseType likely_base(const Def& def) {
  if (def.op == Op::load_deref) return def.src(0)->type()->base;
  if (const auto* tex = def.try_as<nir::Tex>()) return tex->dest_type();
  return def.info().dest.kind == nir::OperandKind::float_ ? nir::float_type(def.bit_size()) : BaseType::void_;
}

class Body {
 public:
  Body(Emitter& e, Id first_label)
      : e_(e), blocks_(e.arena.array<State>(e.function->num_blocks)), current_(first_label) {
    state(*e.function->first_block).continues = true;
  }

  void emit() {
    for (const Block& block : e_.function->blocks()) {
      if (state(block).is_skipped) continue;
      e_.writer.set_block(block);
      e_.forget_reads();
      e_.stores.forget();
      if (!block.is_reachable()) {
        emit_unreachable(block);
      } else {
        begin(block);
        if (emit_instrs(block)) end(block);
      }
    }
  }

 private:
  struct State {
    Id label;
    Id loop_merge;    ///< Of a loop's header.
    bool is_skipped;  ///< Its predecessor branches past it.
    bool continues;   ///< It goes on in the SPIR-V block of its predecessor.
    bool is_merge;    ///< A merge instruction names it.
  };

  State& state(const Block& block) { return blocks_[block.index]; }

  Id label(const Block& block) {
    Id& known = state(block).label;
    return known ? known : known = new_label();
  }
  Id new_label() { return e_.writer.keep(e_.writer.create(spv::Op::Label, {})); }
  Id merge_label(const Construct& construct) {
    state(*construct.merge).is_merge = true;
    return label(*construct.merge);
  }
  void start(Id id, bool has_role) {
    current_ = e_.writer.place(id);
    has_role_ = has_role;
  }

  // Phis.

  BaseType phi_base(const Def& phi) {
    for (const Def* source : phi.srcs()) {
      const Id known = e_.slot(source).value;
      const BaseType base = known ? (is_constant(known) ? BaseType::void_ : known->base) : likely_base(*source);
      if (bit_size(base) == phi.bit_size()) return base;
    }
    return e_.wished_base(&phi);
  }

  Id create_phi(const Def& phi) {
    const std::span<Operand> operands = e_.arena.array<Operand>(size_t{phi.num_srcs} * 2 + 1);
    operands[0] = phi.shape.is_pointer() ? e_.joined_pointer_type(phi, phi.srcs())
                                         : e_.types.vector_type(phi_base(phi), phi.num_components());
    const Id id = e_.writer.create(spv::Op::Phi, Operands(operands));
    id->traits = traits_of(phi);
    for (const Def* source : phi.srcs()) {
      e_.slot(source).wish = id->base;
      e_.slot(source).wish_is_firm = true;
    }
    return id;
  }

  // Has the current block stand for the predecessor of `to` with this place, and returns where to branch.
  Id edge(const Block& to, uint32_t place) {
    for (const Instr* phi = to.num_preds > 1 ? to.first : nullptr; phi && phi->op == Op::phi; phi = phi->next) {
      Id& id = e_.slot(phi).value;
      if (!id) id = create_phi(*phi);
      id->operands()[size_t{place} * 2] = e_.value_of_type(phi->src(place), id->type);
      id->operands()[size_t{place} * 2 + 1] = current_;
    }
    return label(to);
  }
  Id branch_past(const Block& empty) {
    state(empty).is_skipped = true;
    return edge(*empty.successor(), empty.slot);
  }

  // The only source of a phi.
  Id same_value(const Def* source) {
    if (!source->shape.is_pointer()) return e_.value(source);
    if (source->op != Op::null_ptr && source->op != Op::undefined) return e_.pointer(source);
    return e_.value_of_type(source, e_.joined_pointer_type(*source, {}));
  }

  // Loops. The merge instruction waits for the end of the header, whose own branch may then serve it.

  Id create_loop_merge(const Construct& loop) {
    auto control = mapping::each_bit(loop.control, mapping::to_spirv_loop_control);
    // Hints that the target's version lacks are dropped.
    if (!e_.features.has_version(4)) control &= spv::LoopControl::Unroll | spv::LoopControl::DontUnroll;
    OperandList operands{merge_label(loop), label(*loop.arms[1]), control};
    if (e_.features.has_version(4)) {
      for (const uint32_t value : loop.control_values) operands.add(value);
    }
    return e_.writer.keep(e_.writer.create(spv::Op::LoopMerge, operands));
  }

  void branch(spv::Op op, Operands operands) {
    if (loop_merge_) e_.writer.place(std::exchange(loop_merge_, nullptr));
    e_.writer.effect(op, operands);
  }

  // For what cannot end a loop's header.
  void leave_header() {
    if (!loop_merge_) return;
    const Id rest = new_label();
    branch(spv::Op::Branch, {rest});
    start(rest, false);
  }

  // Blocks.

  void emit_unreachable(const Block& block) {
    const bool is_continue_arm =
        block.parent && block.parent->is(ConstructKind::loop) && block.parent->arms[1] == &block;
    if (!state(block).label) return;
    start(label(block), true);
    if (is_continue_arm) {
      e_.writer.effect(spv::Op::Branch, {label(*block.parent->arms[0])});
    } else {
      e_.writer.effect(spv::Op::Unreachable, {});
    }
  }

  void begin(const Block& block) {
    if (!state(block).continues) start(label(block), state(block).is_merge || block.is_loop_header());
    if (block.is_loop_header()) loop_merge_ = state(block).loop_merge = create_loop_merge(*block.parent);
  }

  // Returns false if one of them has ended the block.
  bool emit_instrs(const Block& block) {
    for (const Instr& instr : block.instrs()) {
      if (instr.op == Op::phi) {
        Id& id = e_.slot(&instr).value;
        id = block.num_preds > 1 ? e_.writer.place(id) : same_value(instr.src(0));
      } else if (!ends_invocation(instr.op)) {
        e_.emit(instr);
      } else if (leave_header(); block.exit == Exit::unreachable) {
        e_.emit(instr);
        return false;
      } else {
        emit_ending_in_place(instr);
      }
    }
    return true;
  }

  // NIR goes on after it, but in SPIR-V it is the last of its block.
  void emit_ending_in_place(const Instr& instr) {
    const Id ending = new_label();
    const Id rest = new_label();
    e_.writer.effect(spv::Op::SelectionMerge, {rest, spv::SelectionControl::None});
    e_.writer.effect(spv::Op::BranchConditional, {e_.types.scalar(BaseType::bool_, 1), ending, rest});
    start(ending, false);
    // What is computed in there serves nothing after it.
    e_.emit(instr);
    e_.writer.forget_computed();
    start(rest, true);
  }

  void end(const Block& block) {
    if (block.exit == Exit::enter) return enter(*block.target, block.operand);
    if (const Block* successor = block.successor()) return jump(block, *successor);
    leave_header();
    if (block.exit == Exit::unreachable) {
      e_.writer.effect(spv::Op::Unreachable, {});
    } else if (block.operand) {
      e_.writer.effect(spv::Op::ReturnValue,
                       {e_.value_of_type(block.operand, e_.types.type(e_.function->return_type))});
    } else {
      e_.writer.effect(spv::Op::Return, {});
    }
  }

  void jump(const Block& block, const Block& successor) {
    const Construct& parent = *block.parent;
    const bool is_only_way = block.exit == Exit::fall && successor.num_preds == 1;
    if (is_only_way && parent.is(ConstructKind::if_) && !state(successor).is_merge) {
      state(successor).continues = true;
    } else if (is_only_way && parent.is(ConstructKind::loop) && block.arm == 0 && !has_role_) {
      // The last block of the body becomes the continue target.
      state(*parent.arms[0]).loop_merge->operands()[1] = current_;
      Writer::drop(state(successor).label);
      state(successor).continues = true;
    } else {
      branch(spv::Op::Branch, {edge(successor, block.slot)});
    }
  }

  void enter(const Construct& construct, const Def* operand) {
    if (construct.is(ConstructKind::if_)) return enter_if(construct, operand);
    if (construct.is(ConstructKind::switch_)) return enter_switch(construct, operand);
    assert(construct.is(ConstructKind::loop));
    branch(spv::Op::Branch, {edge(*construct.arms[0], 0)});
  }

  static bool is_bare_jump(const Block& arm) { return only_leads_on(arm) && arm.exit != Exit::fall; }

  // Where the arm beside a bare jump starts. Without a merge instruction, what follows the if is just more of this arm.
  Id beside_jump(const Block& arm, const Block& jump_target) {
    const Block* first = &arm;
    if (only_leads_on(arm) && arm.exit == Exit::fall) {
      state(arm).is_skipped = true;
      first = arm.parent->merge;
    }
    return only_leads_on(*first) && first->successor() != &jump_target ? branch_past(*first) : label(*first);
  }

  void enter_if(const Construct& construct, const Def* operand) {
    const std::span<Block* const> arms = construct.arms;
    Id condition = e_.value(operand, BaseType::bool_);
    std::array<Id, 2> targets{};
    if (is_bare_jump(*arms[0]) || is_bare_jump(*arms[1])) {
      const unsigned jumping = is_bare_jump(*arms[0]) ? 0 : 1;
      targets[jumping] = branch_past(*arms[jumping]);
      targets[1 - jumping] = beside_jump(*arms[1 - jumping], *arms[jumping]->successor());
    } else {
      leave_header();
      const bool skips_else = only_leads_on(*arms[1]);
      targets[0] = only_leads_on(*arms[0]) && !skips_else ? branch_past(*arms[0]) : label(*arms[0]);
      targets[1] = skips_else ? branch_past(*arms[1]) : label(*arms[1]);
      e_.writer.effect(spv::Op::SelectionMerge, {merge_label(construct), selection_control(construct)});
    }
    if (condition->is(spv::Op::LogicalNot)) {
      condition = condition->arg(0);
      std::swap(targets[0], targets[1]);
    }
    branch(spv::Op::BranchConditional, {condition, targets[0], targets[1]});
  }

  static spv::SelectionControl selection_control(const Construct& construct) {
    return mapping::each_bit(construct.control, mapping::to_spirv_selection_control);
  }

  void enter_switch(const Construct& construct, const Def* operand) {
    leave_header();
    const Id selector = e_.integer(operand);
    // A phi has one source for each predecessor, so then only one arm can be skipped.
    bool may_skip = true;
    for (auto arm = construct.arms.rbegin(); arm != construct.arms.rend(); ++arm) {
      if (!may_skip || !only_leads_on(**arm) || (*arm)->successor() != construct.merge) continue;
      state(**arm).label = branch_past(**arm);
      may_skip = !has_phis(*construct.merge);
    }
    const Id otherwise = label(*construct.arms.back());
    Vector<Operand> operands({selector, otherwise}, &e_.arena);
    for (const auto& [value, arm] : construct.cases) {
      const Id target = label(*construct.arms[arm]);
      if (target == otherwise) continue;
      operands.emplace_back(
          is_signed(selector->base) ? static_cast<uint64_t>(nir::sign_extend(value, operand->bit_size())) : value);
      if (operand->bit_size() == 64) operands.emplace_back(value >> 32);
      operands.emplace_back(target);
    }
    e_.writer.effect(spv::Op::SelectionMerge, {merge_label(construct), selection_control(construct)});
    e_.writer.effect(spv::Op::Switch, Operands(operands));
  }

  Emitter& e_;
  std::span<State> blocks_;
  Id current_;
  Id loop_merge_ = nullptr;  ///< Of the current block, if it is a header and this is still to be placed.
  bool has_role_ = true;     ///< Whether the current block is a header or a merge.
};

}  // namespace

void emit_body(Emitter& e, Id first_label) { Body(e, first_label).emit(); }

}  // namespace spinir::backend::spirv
