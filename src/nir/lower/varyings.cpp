#include <algorithm>
#include <unordered_map>

#include "nir/lower/derefs.h"
#include "nir/lower/io_layout.h"
#include "spinir/nir/lower_interface.h"

namespace spinir::nir {
namespace {

/// The components of each location that some variables take.
using Components = std::pmr::unordered_map<uint32_t, uint8_t>;

/// The inputs or the outputs of a stage.
class Interface {
 public:
  Interface(Shader& shader, Mode mode)
      : shader_(shader),
        mode_(mode),
        stage_(shader.entry_point().stage),
        scratch_(shader.memory()),
        counts_(scratch_),
        uses_(scratch_.array<Uses>(shader.num_variables)) {
    for (const Function* function : shader.functions) find_uses(*function);
  }

  /// Those of the variables that the stage reads or writes.
  Components used_components() {
    Components components(&scratch_);
    for (const Variable* variable : shader_.variables) {
      if (is_varying(*variable) && is_used(*variable))
        for_each_slot(*variable, [&](uint32_t slot, uint8_t mask) { components[slot] |= mask; });
    }
    return components;
  }

  /// Makes temporaries of the variables that the other stage has no use for.
  bool demote_unless_in(const Components& other) {
    bool progress = false;
    for (Variable* variable : shader_.variables) {
      if (!is_varying(*variable) || must_stay(*variable)) continue;
      bool is_matched = false;
      for_each_slot(*variable, [&](uint32_t slot, uint8_t mask) {
        const auto found = other.find(slot);
        is_matched |= found != other.end() && (found->second & mask) != 0;
      });
      // An output that is read stays even if it is never written.
      if (is_matched && (mode_ == Mode::shader_out || is_used(*variable))) continue;
      variable->mode = Mode::shader_temp;
      variable->decorations = {};
      uses_[variable->index].is_demoted = progress = true;
    }
    if (!progress) return false;
    for_each_instr(shader_, [&](Instr& instr) {
      if (const auto* root = instr.try_as<DerefVar>()) instr.shape = Shape::pointer(root->variable()->mode);
      if (instr.op == Op::deref_array || instr.op == Op::deref_struct) instr.shape = instr.src(0)->shape;
    });
    shader_.remove_variables([&](const Variable* variable) {
      return uses_[variable->index].is_demoted && !uses_[variable->index].is_named;
    });
    return true;
  }

 private:
  struct Uses {
    bool is_named;
    bool is_read;
    bool needs_mode;  // Something other than a load, store or copy takes its address.
    bool is_demoted;
  };

  void find_uses(const Function& function) {
    const std::span<Uses*> roots = scratch_.array<Uses*>(function.num_instrs);
    for (const Block& block : function.blocks()) {
      for (const Instr& instr : block.instrs()) {
        if (const auto* root = instr.try_as<DerefVar>())
          (roots[instr.index] = &uses_[root->variable()->index])->is_named = true;
        if (instr.op == Op::deref_array || instr.op == Op::deref_struct)
          roots[instr.index] = roots[instr.src(0)->index];
      }
    }
    for (const Block& block : function.blocks()) {
      if (block.operand && roots[block.operand->index]) roots[block.operand->index]->needs_mode = true;
      for (const Instr& instr : block.instrs()) {
        for (unsigned i = 0; i < instr.num_srcs && !roots[instr.index]; ++i) {
          if (Uses* uses = roots[instr.src(i)->index]) note_use(*uses, instr.op, i);
        }
      }
    }
  }

  static void note_use(Uses& uses, Op op, unsigned src) {
    const bool reads = op == Op::load_deref || (op == Op::copy_deref && src == 1);
    const bool writes = (op == Op::store_deref || op == Op::copy_deref) && src == 0;
    uses.is_read |= reads;
    uses.needs_mode |= !reads && !writes;
  }

  template <class Test>
  static bool any_part(const Variable& variable, Test test) {
    const auto test_member = [&](const Member& member) { return test(*member.decorations); };
    return test(variable.decorations) || std::ranges::any_of(variable.type->without_arrays()->members, test_member);
  }

  bool is_varying(const Variable& variable) const {
    return variable.mode == mode_ && !has(io_qualifiers(variable), Qualifier::per_task) &&
           !any_part(variable, [](const Decorations& part) { return part.builtin != Builtin::none; });
  }

  bool is_used(const Variable& variable) const {
    return uses_[variable.index].is_named || variable.initializer || must_stay(variable);
  }

  bool must_stay(const Variable& variable) const {
    const Uses& uses = uses_[variable.index];
    const bool is_common = mode_ == Mode::shader_out && (stage_ == Stage::tess_ctrl || stage_ == Stage::mesh);
    if (uses.needs_mode || (is_common && uses.is_read) || variable.decorations.get(Field::driver_location)) return true;
    if (mode_ == Mode::shader_in) return stage_ == Stage::fragment && switches_on_sample_shading(variable);
    // Transform feedback captures an output with an offset.
    return any_part(variable, [](const Decorations& part) { return part.get(Field::offset).has_value(); });
  }

  template <class Visit>
  void for_each_slot(const Variable& variable, Visit visit) {
    const Type* type = is_arrayed_io(variable, stage_) ? variable.type->element : variable.type;
    const uint32_t location = variable.decorations.get(Field::location).value_or(0);
    const auto visit_part = [&](const Type* part, uint32_t first, const Decorations& decorations) {
      const Shape shape = part->without_arrays()->shape;
      const unsigned words = shape.empty() ? 4 : shape.components * (shape.bits == 64 ? 2 : 1);
      const uint8_t mask = bit_mask(std::min(words, 4U)) << decorations.get(Field::component).value_or(0) % 4;
      for (uint32_t i = 0, count = counts_.of(part); i < count; ++i) visit(first + i, mask);
    };
    if (!type->is(TypeKind::struct_)) return visit_part(type, location, variable.decorations);
    for (uint32_t i = 0; i < type->members.size(); ++i)
      visit_part(type->child(i), counts_.member_location(type, i, location), *type->members[i].decorations);
  }

  Shader& shader_;
  Mode mode_;
  Stage stage_;
  Arena scratch_;
  SlotCounts counts_;
  std::span<Uses> uses_;
};

}  // namespace

bool remove_unused_varyings(Shader& producer, Shader& consumer) {
  Interface outputs(producer, Mode::shader_out);
  Interface inputs(consumer, Mode::shader_in);
  const bool dropped_inputs = inputs.demote_unless_in(outputs.used_components());
  return outputs.demote_unless_in(inputs.used_components()) || dropped_inputs;
}

}  // namespace spinir::nir
