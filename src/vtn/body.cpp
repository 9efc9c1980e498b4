#include "vtn/body.h"

#include "spinir/nir/ssa_builder.h"
#include "vtn/declarations.h"
#include "vtn/locals.h"
#include "vtn/phis.h"

namespace spinir::vtn {
namespace {

using Phis = Vector<std::pair<Node*, spv::Phi>>;

bool is_terminator(spv::Op opcode) {
  using enum spv::Op;
  return (opcode >= Branch && opcode <= Unreachable) ||
         (opcode >= TerminateInvocation &&
          (opcode == TerminateInvocation || opcode == IgnoreIntersectionKHR || opcode == TerminateRayKHR ||
           opcode == EmitMeshTasksEXT || opcode == AbortKHR));
}

// Finds the terminator, and on the way the merge, the phis and how locals are used.
// Returns whether a local has been declared, in this block or before.
bool survey_block(Translator& t, Node& node, bool has_locals, Phis& phis) {
  for (spv::Instruction op = node.label.next();; op = op.next()) {
    const spv::Op opcode = op.opcode();
    if (opcode > spv::Op::Variable && opcode < spv::Op::Phi) [[likely]] {
      if (has_locals && !op.info().pointer_free) survey_locals(t, op);
      continue;
    }
    if (opcode == spv::Op::Phi) {
      phis.emplace_back(&node, op.as<spv::Phi>());
      continue;
    }
    has_locals |= opcode == spv::Op::Variable;
    if (has_locals && !op.info().pointer_free) survey_locals(t, op);
    if (opcode == spv::Op::LoopMerge || opcode == spv::Op::SelectionMerge) node.merge = op;
    if (is_terminator(opcode)) {
      node.terminator = op;
      return has_locals;
    }
    t.current = op;
    require(opcode != spv::Op::Label && opcode != spv::Op::FunctionEnd, "the block before this has no terminator");
  }
}

bool may_stand_between_blocks(Translator& t, const Cfg& cfg, spv::Instruction op) {
  if (op.is<spv::Return>()) {
    return t.has_workaround(Workaround::return_after_emit_mesh_tasks) && !cfg.nodes.empty() &&
           cfg.nodes.back()->terminator.is<spv::EmitMeshTasksEXT>();
  }
  if (op.is<spv::ExtInst>()) return extended_set(t, op.as<spv::ExtInst>().set()) == spv::ExtendedSet::ignored;
  return op.is<spv::Line>() || op.is<spv::NoLine>();
}

void find_blocks(Translator& t, Cfg& cfg, spv::Instruction op, Phis& phis) {
  bool has_locals = false;
  for (; !op.is<spv::FunctionEnd>(); op = op.next()) {
    t.current = op;
    if (!op.is<spv::Label>()) {
      require(may_stand_between_blocks(t, cfg, op), "the instruction is in no block");
      continue;
    }
    Node& node = cfg.add_node(t.scratch);
    node.label = op;
    t.add_slot(op.result_id(), Slot::label).object = &node;
    has_locals = survey_block(t, node, has_locals, phis);
    op = node.terminator;
  }
  require(!cfg.nodes.empty(), "the function has no blocks");
  if (!has_locals) return;
  for (const auto& [node, phi] : phis) survey_locals(t, phi);
}

void log_structure(Translator& t, const Cfg& cfg) {
  const auto name = [](const Node* node) {
    return node->label ? concat("%", node->label.result_id()) : concat("dispatch ", node->number);
  };
  for (const Node* node : cfg.ordered) {
    std::string line = name(node) + (node->is_header ? " starts a loop" : " is a block");
    if (node->continue_target) line += "; it continues at " + name(node->continue_target);
    for (const Node* after = node->branch_followers; after; after = after->next_follower)
      line += "; after its branch stands " + name(after);
    for (const Node* after = node->loop_followers; after; after = after->next_follower)
      line += "; after the loop stands " + name(after);
    t.current = node->label;
    t.log(LogLevel::info, line);
  }
}

void find_structure(Translator& t, Cfg& cfg, const Phis& phis) {
  connect_blocks(t, cfg);
  if (cfg.nodes.size() == 1 && phis.empty()) {
    cfg.nodes[0]->order = 0;
    return;
  }
  const bool is_reducible = order_nodes(cfg, t.scratch);
  for (Node* node : cfg.nodes) node->mark = 0;
  for (const auto& [node, phi] : phis) {
    if (node->is_reachable()) prepare_phi(t, cfg, *node, phi);
  }
  t.current = cfg.nodes[0]->label;
  // Only a shader's merges are binding: they say where its invocations meet again.
  if (t.is_kernel() || t.options.force_unstructured) {
    if (!is_reducible) make_reducible(cfg, t.scratch);
    place_by_graph(cfg);
  } else {
    require(is_reducible, "a loop of this function has several entries, which only a kernel's may");
    place_by_declarations(t, cfg);
  }
  if (t.options.log_structure) log_structure(t, cfg);
}

}  // namespace

void translate_body(Translator& t, spv::Function op, nir::Function& function) {
  nir::SsaBuilder ssa(function, t.scratch);
  Cfg cfg(t.scratch);
  t.b = nir::Builder(function);
  t.b.flags = t.float_modes[1].flags;
  t.b.rounding = t.float_modes[1].rounding;
  t.block = t.entry_block;
  t.ssa = &ssa;
  t.dominators = &cfg.dominators;
  t.small_indices = {};

  Phis phis(&t.scratch);
  find_blocks(t, cfg, define_parameters(t, op), phis);
  find_structure(t, cfg, phis);
  const bool has_new_edges = emit_control_flow(t, op, cfg);
  ssa.finish();
  if (has_new_edges) nir::repair_ssa(function);
  t.entry_block += cfg.nodes.size();
}

}  // namespace spinir::vtn
