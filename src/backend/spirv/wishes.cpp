#include "backend/spirv/alu_rules.h"
#include "backend/spirv/emitter.h"

namespace spinir::backend::spirv {
namespace {

using nir::OperandKind;
using nir::TexSrc;

// The sources that have the type of the result, for an op that works on any type.
std::span<Def* const> passed_on(const Def& def) {
  if (def.op == Op::bcsel) return def.srcs().subspan(1);
  return def.op == Op::mov || def.op == Op::vec || def.op == Op::phi ? def.srcs() : std::span<Def*>();
}

class Wishes {
 public:
  Wishes(const nir::Function& function, std::span<Slot> slots, Arena& arena)
      : function_(function), slots_(slots), pending_(&arena) {}

  void run() {
    for (const nir::Block& block : function_.blocks()) {
      for (const Instr& instr : block.instrs()) visit(instr);
      if (block.exit == nir::Exit::return_ && block.operand) wish_type(block.operand, function_.return_type);
    }
  }

 private:
  // `update` accepts each def twice at most, so all the walks together take linear time.
  template <class Update>
  void spread(const Def* def, const Update& update) {
    if (def->op == Op::load_const || !update(slots_[def->index])) return;
    for (;;) {
      for (const Def* source : passed_on(*def)) {
        if (update(slots_[source->index])) pending_.push_back(source);
      }
      if (pending_.empty()) return;
      def = pending_.back();
      pending_.pop_back();
    }
  }

  void wish(const Def* def, BaseType base, bool is_firm = true) {
    spread(def, [&](Slot& slot) {
      if (slot.wish_is_firm || (slot.wish != BaseType::void_ && !is_firm)) return false;
      slot.wish = base;
      slot.wish_is_firm = is_firm;
      return true;
    });
  }

  void wish_float(const Def* def) { wish(def, nir::float_type(def->bit_size())); }
  void wish_integer(const Def* def, bool with_sign) { wish(def, nir::integer_type(def->bit_size(), with_sign), false); }

  void wish_pointee(const Def* def, const Type* type) {
    spread(def, [&](Slot& slot) { return !slot.pointee && (slot.pointee = type); });
  }

  void wish_type(const Def* def, const Type* type) {
    if (type->is_scalar_or_vector()) wish(def, type->base);
    if (type->is(TypeKind::pointer) && type->element) wish_pointee(def, type->element);
  }

  void visit_alu(const Instr& alu) {
    if (!passed_on(alu).empty()) return;
    const Demand demands = alu_rule(alu.op).demands;
    for (unsigned i = 0; i < alu.num_srcs; ++i) {
      const OperandKind kind = alu.info().srcs[i].kind;
      if (kind == OperandKind::float_) {
        wish_float(alu.src(i));
      } else if (has_all(demands, Demand::unsigned_result | Demand::same_types)) {
        wish(alu.src(i), nir::integer_type(alu.bit_size()));
      } else if (alu.src(i)->bit_size() != 1) {
        wish_integer(alu.src(i), kind == OperandKind::int_);
      }
    }
  }

  void visit_tex(const nir::Tex& tex) {
    if (tex.op == Op::txf || tex.op == Op::txf_ms || tex.op == Op::txs) return;
    for (const TexSrc kind : {TexSrc::coord, TexSrc::comparator, TexSrc::bias, TexSrc::lod}) {
      if (const Def* source = tex.get(kind)) wish_float(source);
    }
  }

  void visit(const Instr& instr) {
    if (instr.kind() == nir::OpKind::alu) return visit_alu(instr);
    if (const auto* tex = instr.try_as<nir::Tex>()) return visit_tex(*tex);
    if (instr.op == Op::store_deref || instr.op == Op::deref_atomic || instr.op == Op::deref_atomic_store) {
      wish_type(instr.src(1), instr.src(0)->type());
    } else if (instr.op == Op::deref_array) {
      wish_integer(instr.src(1), false);
      if (instr.src(0)->type()->is(TypeKind::matrix) && instr.src(1)->as_constant().value_or(4) < 4)
        slots_[instr.src(0)->index].columns |= 1U << instr.src(1)->value();
    } else if (instr.op == Op::deref_cast) {
      wish_pointee(instr.src(0), instr.type());
    } else if (const auto* store = instr.try_as<nir::ImageDerefStore>()) {
      wish(store->value(), store->src_type());
    } else if (const auto* call = instr.try_as<nir::Call>()) {
      for (unsigned i = 0; i < call->num_srcs; ++i) wish_type(call->src(i), call->callee()->params[i].type);
    }
  }

  const nir::Function& function_;
  std::span<Slot> slots_;
  Vector<const Def*> pending_;
};

}  // namespace

void gather_wishes(const nir::Function& function, std::span<Slot> slots, Arena& arena) {
  Wishes(function, slots, arena).run();
}

}  // namespace spinir::backend::spirv
