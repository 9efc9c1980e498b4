#include "nir/text/print_instr.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "nir/eval/float_format.h"
#include "nir/validate/rules.h"
#include "spinir/nir/evaluate.h"
#include "spinir/nir/views.h"

namespace spinir::nir::text {
namespace {

// Defs have no type, so this is a guess, for the reader only: integers seldom have the bits of an everyday float.
bool looks_like_float(uint64_t value, unsigned bits) {
  // Small integers are denormals.
  if (bits < 16 || value >> float_format(bits).fraction_bits == 0) return false;
  const double magnitude = std::abs(decode_float(value, bits));
  return magnitude > (bits == 16 ? 1e-4 : 1e-20) && magnitude < 1e20;
}

void add_write_mask(List& list, const Instr& store, uint32_t mask) {
  const unsigned components = stored_value(store)->num_components();
  if (mask == bit_mask(components)) return;
  std::string letters;
  for (unsigned c = 0; c < components; ++c) {
    if ((mask >> c & 1) != 0) letters += component_letters(components)[c];
  }
  list.add("write_mask=", mask == 0 || mask > bit_mask(components) ? spell_hex(mask) : letters);
}

// Zero is left out where it means "none", and written where it is one choice among others.
void add_index(List& list, Index index, uint32_t value) {
  const IndexInfo info = index_info(index);
  if (info.kind == IndexInfo::op) {
    list.add(index, "=", static_cast<Op>(value));
  } else if (info.kind == IndexInfo::enumerator) {
    const std::string_view name = info.names[value];
    if (name != "none" && name != "void") list.add(index, "=", name);
  } else if (value != 0 || index == Index::param_idx) {
    if (info.kind == IndexInfo::boolean) return list.add(index);
    list.add(index, "=", info.kind == IndexInfo::flags ? spell_flags(value, info.names) : concat(value));
  }
}

void add_indices(List& list, const Instr& instr) {
  for (unsigned i = 0; i < instr.info().num_indices; ++i) {
    const Index index = instr.info().indices[i];
    const bool is_in_syntax =
        index == Index::member || index == Index::tex_srcs || (index == Index::dest_type && Tex::matches(instr.op));
    if (index == Index::write_mask) {
      add_write_mask(list, instr, instr.indices()[i]);
    } else if (!is_in_syntax) {
      add_index(list, index, instr.indices()[i]);
    }
  }
}

}  // namespace

InstrFlags commonest_float_flags(const Shader& shader) {
  std::array<uint32_t, static_cast<size_t>(kFloatFlags) + 1> counts{};
  for (const Function* function : shader.functions) {
    for (const Block& block : function->blocks()) {
      for (const Instr& instr : block.instrs()) {
        if (has(instr.info().flags, kFloatFlags)) ++counts[static_cast<size_t>(instr.flags & kFloatFlags)];
      }
    }
  }
  return static_cast<InstrFlags>(std::ranges::max_element(counts) - counts.begin());
}

void InstrPrinter::enter(const Block& block) {
  preds_ = block.preds();
  if (block.first && block.first->op == Op::phi) slots_ = numbers_.sorted_slots(block);
}

void InstrPrinter::print(const Instr& instr) {
  if (!instr.shape.empty()) print_result(instr);
  switch (instr.kind()) {
    case OpKind::load_const: print_load_const(instr); break;
    case OpKind::phi: print_phi(instr); break;
    case OpKind::alu: print_alu(instr); break;
    case OpKind::deref: print_deref(instr); break;
    case OpKind::call: print_call(instr); break;
    case OpKind::tex: print_tex(instr.as<Tex>()); break;
    case OpKind::intrinsic: print_intrinsic(instr); break;
    case OpKind::undef:
    case OpKind::alias: out_.put(instr.op); break;
  }
  List list;
  add_refs(list, instr);
  add_indices(list, instr);
  add_flags(list, instr);
  if (!list.text.empty()) out_.put(" (", list.text, ")");
}

void InstrPrinter::print_exit(const Block& block) {
  out_.put(block.exit == Exit::enter ? name_of(block.target->kind) : name_of(block.exit), block.operand ? " " : "");
  if (block.operand) print_src(block.operand);
}

void InstrPrinter::print_result(const Instr& instr) {
  // A deref names its mode beside its type.
  if (instr.is_deref()) {
    out_.put("ptr");
  } else if (instr.shape.is_pointer() || instr.num_components() > 1) {
    out_.put(concat(instr.shape));
  } else {
    out_.put(instr.bit_size());
  }
  out_.put(" ");
  print_def(&instr);
  out_.put(" = ");
}

void InstrPrinter::print_def(const Def* def) {
  const uint32_t number = numbers_.of(def);
  if (number == BodyNumbering::kNone) return out_.put("%?");
  out_.put("%", number);
}

void InstrPrinter::print_value(const Def* def) {
  if (const auto value = def ? def->as_constant() : std::nullopt) out_.put(" (", spell_hex(*value), ")");
}

void InstrPrinter::print_src(const Def* def) {
  print_def(def);
  print_value(def);
}

void InstrPrinter::print_swizzle(const Instr& alu, unsigned i) {
  const unsigned count = alu.components_read(i);
  const unsigned available = alu.src(i)->num_components();
  if (count == available && alu.swizzle(i) == Swizzle::identity().first(count)) return;
  out_.put(".");
  for (unsigned c = 0; c < count; ++c) {
    const unsigned component = alu.swizzle(i)[c];
    out_.put(component < available ? component_letters(available).substr(component, 1) : "?");
  }
}

void InstrPrinter::print_srcs(const Instr& instr) {
  for (unsigned i = 0; i < instr.num_srcs; ++i) {
    if (i != 0) out_.put(", ");
    print_def(instr.src(i));
    if (instr.kind() == OpKind::alu) print_swizzle(instr, i);
    print_value(instr.src(i));
  }
}

void InstrPrinter::print_load_const(const Instr& instr) {
  const unsigned bits = instr.bit_size();
  out_.put("load_const");
  std::string_view separator = " (";
  for (const uint64_t value : instr.payload()) {
    out_.put(std::exchange(separator, ", "));
    if (bits == 1) {
      out_.put(value != 0 ? "true" : "false");
    } else {
      out_.put(spell_hex(value, bits / 4));
      if (looks_like_float(value, bits)) out_.put(" = ", spell_float(value, bits));
    }
  }
  out_.put(")");
}

void InstrPrinter::print_phi(const Instr& phi) {
  out_.put("phi ");
  if (slots_.size() != phi.num_srcs || preds_.size() != phi.num_srcs) return print_srcs(phi);
  for (const uint32_t slot : slots_) {
    out_.put(slot == slots_[0] ? "b" : ", b", numbers_.of(preds_[slot]), ": ");
    print_src(phi.src(slot));
  }
}

void InstrPrinter::print_alu(const Instr& alu) {
  out_.put(alu.op);
  if (alu.op == Op::vec) out_.put(alu.num_components());
  if (alu.is(OpProperty::conversion)) out_.put(alu.bit_size());
  out_.put(" ");
  print_srcs(alu);
}

void InstrPrinter::print_deref(const Instr& deref) {
  const std::string type = spelling_.type(deref.type());
  out_.put(deref.op, " ");
  if (deref.op == Op::deref_var) {
    out_.put("&", spelling_.variable(deref.as<DerefVar>().variable()));
  } else if (deref.op == Op::deref_struct) {
    const Def* parent = deref.src(0);
    const uint32_t member = deref.as<DerefStruct>().member();
    out_.put("&");
    print_def(parent);
    out_.put("->", parent->is_deref() ? spelling_.member(parent->type(), member) : concat(member));
  } else if (deref.op == Op::deref_array || deref.op == Op::deref_ptr_as_array) {
    out_.put(deref.op == Op::deref_array ? "&(*" : "&(");
    print_def(deref.src(0));
    out_.put(")[");
    print_src(deref.src(1));
    out_.put("]");
  } else {
    if (deref.op == Op::deref_cast) out_.put("(", type, " *)");
    print_srcs(deref);
  }
  out_.put(" (", deref.mode(), " ", type, ")");
}

void InstrPrinter::print_call(const Instr& call) {
  out_.put("call ", spelling_.function(callee_of(call)), call.num_srcs != 0 ? " " : "");
  print_srcs(call);
}

void InstrPrinter::print_tex(const Tex& tex) {
  out_.put("(", tex.dest_type(), ")", tex.op);
  auto kinds = static_cast<uint32_t>(tex.tex_srcs());
  for (unsigned i = 0; i < tex.num_srcs; ++i, kinds &= kinds - 1) {
    out_.put(i == 0 ? " " : ", ");
    print_src(tex.src(i));
    out_.put(" (", static_cast<TexSrc>(kinds), ")");
  }
}

void InstrPrinter::print_intrinsic(const Instr& instr) {
  out_.put("@", instr.op);
  if (instr.num_srcs == 0) return;
  out_.put(" (");
  print_srcs(instr);
  out_.put(")");
}

void InstrPrinter::add_refs(List& list, const Instr& instr) const {
  if (const Tex* tex = instr.try_as<Tex>()) {
    if (spelling_.is_same(tex->type(), implied_image(*tex))) return;
  } else if (instr.kind() != OpKind::intrinsic) {
    return;
  }
  for_each_ref(instr, [&]<class Ref>(Ref* ref) {
    if constexpr (std::is_same_v<Ref, const Type>) list.add("type=", spelling_.type(ref));
    if constexpr (std::is_same_v<Ref, Variable>) list.add("variable=", spelling_.variable(ref));
    if constexpr (std::is_same_v<Ref, Function>) list.add("callee=", spelling_.function(ref));
    if constexpr (std::is_same_v<Ref, const Constant>) list.add("constant=", spelling_.constant(ref, nullptr));
  });
}

void InstrPrinter::add_flags(List& list, const Instr& instr) const {
  const InstrFlags float_flags = instr.flags & kFloatFlags;
  if (float_flags != (float_flags_ & instr.info().flags)) {
    if (float_flags == InstrFlags::none) list.add("exact");
    list.add_flags(float_flags);
  }
  list.add_flags(instr.flags & ~kFloatFlags);
  if (instr.rounding != Rounding::none) list.add(instr.rounding);
}

}  // namespace spinir::nir::text
