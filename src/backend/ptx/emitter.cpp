// Registers, calls and the values that the machine supplies.
#include "backend/ptx/emitter.h"

#include <algorithm>
#include <bit>

#include "backend/ptx/native.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

constexpr std::array<std::string_view, 4> kRegisterPrefixes = {"%p", "%h", "%r", "%d"};
constexpr std::array<std::string_view, 4> kRegisterTypes = {".pred", ".b16", ".b32", ".b64"};

// A result is one array, with a slot for each component.
constexpr uint32_t kSlotSize = 8;

unsigned class_of(unsigned bits) { return bits == 1 ? 0 : std::bit_width(std::max(bits, 16U)) - 4; }
Operand register_name(unsigned bits, uint32_t number) { return Operand(kRegisterPrefixes[class_of(bits)], number); }

std::string slot_array(std::string_view name, uint32_t slots) {
  return concat(".param .align 8 .b8 ", name, "[", slots * kSlotSize, "]");
}

Token slot_of(std::string_view array, uint32_t slot) { return Token(array, "+", slot * kSlotSize); }

// Each argument is a scalar of its own, since those travel in registers.
std::string scalar_parameter(unsigned bits, std::string_view name) {
  return concat(".param .b", std::max(bits, 32U), " ", name);
}

struct HiddenArgument {
  std::string_view name;
  unsigned bits;
};

/// The registers that a call passes ahead of the function's own arguments.
std::vector<HiddenArgument> hidden_arguments(const Module& module) {
  std::vector<HiddenArgument> all;
  if (module.has_warp_ops) all.push_back({"%mask", 32});
  if (module.scratch_size != 0) all.push_back({"%scratch", 32});
  if (module.passes_parameter) all.push_back({"%parameter", 64});
  return all;
}

std::string_view special_register(Op op) {
  switch (op) {
    case Op::load_local_invocation_id: return "%tid";
    case Op::load_workgroup_size: return "%ntid";
    case Op::load_workgroup_id: return "%ctaid";
    case Op::load_subgroup_local_invocation_id: return "%laneid";
    case Op::load_subgroup_max_size: return "WARP_SZ";
    default: refuse("the system value of ", op);
  }
}

void emit_system_value(Emitter& e, const Instr& load) {
  constexpr std::array<std::string_view, 3> kAxes = {".x", ".y", ".z"};
  for (unsigned i = 0; i < load.num_components(); ++i) {
    const Operand name(special_register(load.op), load.num_components() == 1 ? "" : kAxes.at(i));
    const Operand word = e.compute(32, "mov.u32", {name});
    e.emit(Token("cvt.u", load.bit_size(), ".u32"), {e.value(&load, i), word});
  }
}

void emit_constant(Emitter& e, const Instr& constant) {
  for (unsigned i = 0; i < constant.num_components(); ++i) {
    const uint64_t bits = constant.op == Op::load_const ? constant.value(i) : 0;
    e.move(constant.bit_size(), e.value(&constant, i), Operand(bits, bits > INT32_MAX ? "U" : ""));
  }
}

void emit_ballot(Emitter& e, const Instr& ballot) {
  e.emit("vote.sync.ballot.b32", {e.value(&ballot), e.value(ballot.src(0)), "%mask"});
  for (unsigned i = 1; i < ballot.num_components(); ++i) e.move(32, e.value(&ballot, i), "0");
}

// PTX can find the other lane by itself, from a distance or a mask.
void emit_shuffle(Emitter& e, const Instr& shuffle) {
  const auto emit = [&](std::string_view mode, const Operand& operand) {
    e.emit(Token("shfl.sync.", mode, ".b32"),
           {e.value(&shuffle), e.value(shuffle.src(0)), operand, mode == "up" ? "0" : "31", "%mask"});
  };
  const Def& lane = *shuffle.src(1);
  for (unsigned i = 0; i < 2 && (lane.op == Op::ixor || lane.op == Op::iadd); ++i) {
    if (lane.src(i)->op != Op::load_subgroup_local_invocation_id) continue;
    if (lane.op == Op::ixor) return emit("bfly", e.source(lane, 1 - i));
    const auto distance = static_cast<int32_t>(lane.src(1 - i)->as_constant().value_or(kWarpSize));
    if (distance > -int32_t{kWarpSize} && distance < int32_t{kWarpSize})
      return emit(distance < 0 ? "up" : "down", Operand(std::abs(distance)));
  }
  emit("idx", e.value(&lane));
}

void emit_clock(Emitter& e, const Instr& clock) {
  const bool is_local = index_of<Scope>(clock, Index::memory_scope) <= Scope::workgroup;
  const Operand ticks = e.compute(64, "mov.u64", {is_local ? "%clock64" : "%globaltimer"});
  const Operand low = e.value(&clock, 0);
  e.emit("mov.b64", {Operand("{", low, ", ", e.value(&clock, 1), "}"), ticks});
}

}  // namespace

std::string_view register_type(unsigned bits) { return kRegisterTypes[class_of(bits)]; }

bool is_warp_op(const Instr& instr) {
  return instr.op == Op::ballot || instr.op == Op::shuffle || instr.op == Op::read_invocation ||
         native_text(instr).ends_with("%mask") ||
         (instr.op == Op::barrier && instr.as<Barrier>().execution_scope() == Scope::subgroup);
}

std::string signature_of(const Module& module, const Function& function) {
  std::string list;
  uint32_t count = 0;
  const auto add = [&](unsigned bits) {
    list += list.empty() ? "" : ", ";
    list += scalar_parameter(bits, concat("in", count++));
  };
  for (const HiddenArgument& hidden : hidden_arguments(module)) add(hidden.bits);
  for (const Param& param : function.params) {
    for (unsigned i = 0; i < param.type->shape.components; ++i) add(param.type->shape.bits);
  }
  const unsigned results = function.return_type->shape.components;
  return concat(".func ", results != 0 ? concat("(", slot_array("result", results), ") ") : "", "f", function.index,
                "(", list, ")");
}

Emitter::Emitter(const Module& owner, Function& target, std::string& text, Arena& scratch)
    : module(owner),
      function(target),
      arena(scratch),
      text_(text),
      registers_(scratch.array<uint32_t>(target.num_instrs)),
      param_slots_(scratch.array<uint32_t>(target.params.size())),
      result_(&scratch) {
  uint32_t slot = hidden_arguments(owner).size();
  for (size_t i = 0; i < param_slots_.size(); ++i)
    param_slots_[i] = std::exchange(slot, slot + target.params[i].type->shape.components);
  const Shape returned = target.return_type->shape;
  for (unsigned i = 0; i < returned.components; ++i) result_.push_back(temporary(returned.bits));
}

// The text grows once for the whole line.
void Emitter::emit_list(std::string_view opcode, std::span<const std::string_view> operands) {
  size_t size = opcode.size() + (operands.empty() ? 4 : 3);
  for (const std::string_view operand : operands) size += operand.size() + 2;
  text_.append(size, ' ');
  char* to = std::ranges::copy(opcode, text_.data() + text_.size() - size + 2).out;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (i != 0) *to++ = ',';
    to = std::ranges::copy(operands[i], to + 1).out;
  }
  to[0] = ';';
  to[1] = '\n';
}

Operand Emitter::temporary(unsigned bits) {
  if (bits > 64) refuse("pointers into ", Shape(bits).mode());
  return register_name(bits, counts_[class_of(bits)]++);
}

Operand Emitter::compute(unsigned bits, std::string_view opcode, std::initializer_list<std::string_view> operands) {
  Operand result = temporary(bits);
  emit(Token(opcode, " ", result, ","), operands);
  return result;
}

void Emitter::move(unsigned bits, std::string_view to, std::string_view from) {
  emit(Token("mov", register_type(bits)), {to, from});
}

uint32_t Emitter::first_register(const Def* def) {
  if (def->shape.is_pointer()) refuse("pointers into ", def->mode());
  uint32_t& first = registers_[def->index];
  uint32_t& count = counts_[class_of(def->bit_size())];
  if (first == 0) first = std::exchange(count, count + def->num_components() * (def->op == Op::phi ? 2 : 1));
  return first;
}

Operand Emitter::value(const Def* def, unsigned component) {
  const uint32_t first = first_register(def);
  return register_name(def->bit_size(), first + component);
}

Operand Emitter::incoming(const Def* phi, unsigned component) { return value(phi, phi->num_components() + component); }

void Emitter::store_slot(std::string_view place, unsigned bits, std::string_view from) {
  const Operand stored = bits == 1 ? compute(16, "selp.b16", {"1", "0", from}) : Operand(from);
  emit(Token("st.param", register_type(std::max(bits, 16U))), {Operand("[", place, "]"), stored});
}

void Emitter::load_slot(std::string_view place, unsigned bits, std::string_view to) {
  const Operand address("[", place, "]");
  if (bits != 1) return emit(Token("ld.param", register_type(bits)), {to, address});
  emit("setp.ne.b16", {to, compute(16, "ld.param.b16", {address}), "0"});
}

void Emitter::emit_native(const Instr& call) {
  const std::string_view pattern = native_text(call);
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%' || pattern[i + 1] > '9') {
      text += pattern[i];
      continue;
    }
    const unsigned number = pattern[++i] - '0';
    const Def* def = number == 0 ? &call : call.src(number - 1);
    text += text.back() == '[' ? compute(32, "add.u32", {"%shared", value(def)}) : value(def);
    for (unsigned component = 1; component < def->num_components(); ++component)
      text += Token(", ", value(def, component));
  }
  emit(text);
}

void Emitter::emit_location(const Instr& instr) {
  const Location place = function.location(instr);
  if (place.file == 0 || place.line == 0 || instr.op == Op::load_const) return;
  if (place.file == location_.file && place.line == location_.line && place.column == location_.column) return;
  location_ = place;
  const auto within = [](uint32_t number) { return std::min<uint32_t>(number, INT32_MAX); };
  text_ += concat("  .loc ", place.file, " ", within(place.line), " ", within(place.column), "\n");
}

void Emitter::emit_call(const Call& call) {
  if (!call.callee()->has_body()) return emit_native(call);
  text_ += "  {\n";
  std::string list;
  uint32_t count = 0;
  const auto pass = [&](unsigned bits, std::string_view from) {
    const std::string name = concat("out", count++);
    emit(scalar_parameter(bits, name));
    store_slot(name, bits, from);
    list += (list.empty() ? "" : ", ") + name;
  };
  for (const HiddenArgument& hidden : hidden_arguments(module)) pass(hidden.bits, hidden.name);
  for (const Def* argument : call.srcs()) {
    for (unsigned i = 0; i < argument->num_components(); ++i) pass(argument->bit_size(), value(argument, i));
  }
  if (!call.shape.empty()) emit(slot_array("returned", call.num_components()));
  emit(call.shape.empty() ? "call" : "call (returned),", {concat("f", call.callee()->index), concat("(", list, ")")});
  for (unsigned i = 0; i < call.num_components(); ++i)
    load_slot(slot_of("returned", i), call.bit_size(), value(&call, i));
  text_ += "  }\n";
}

void Emitter::set_result(const Def* def) {
  for (unsigned i = 0; i < result_.size(); ++i) move(def->bit_size(), result_[i], value(def, i));
}

void Emitter::emit_instr(const Instr& instr) {
  if (instr.shape.is_pointer()) refuse("pointers into ", instr.mode());
  emit_location(instr);
  if (instr.kind() == OpKind::alu) return emit_alu(*this, instr);
  if (instr.is(OpProperty::system_value)) return emit_system_value(*this, instr);
  switch (instr.op) {
    case Op::load_const:
    case Op::undefined: return emit_constant(*this, instr);
    case Op::phi:
      for (unsigned i = 0; i < instr.num_components(); ++i)
        move(instr.bit_size(), value(&instr, i), incoming(&instr, i));
      return;
    case Op::load_param:
      for (unsigned i = 0; i < instr.num_components(); ++i)
        load_slot(Token("in", param_slots_[instr.as<LoadParam>().param_idx()] + i), instr.bit_size(), value(&instr, i));
      return;
    case Op::call: return emit_call(instr.as<Call>());
    case Op::ballot: return emit_ballot(*this, instr);
    case Op::shuffle:
    case Op::read_invocation: return emit_shuffle(*this, instr);
    case Op::shader_clock: return emit_clock(*this, instr);
    case Op::assume:
    case Op::debug_break: return;
    default:
      if (!emit_memory_op(*this, instr)) refuse(instr.op);
  }
}

void Emitter::emit_prologue() {
  if (!module.shared_symbol.empty()) emit("mov.u32", {"%shared", module.shared_symbol});
  if (module.has_warp_ops) move(32, "%goal", "0");
  if (!is_entry()) {
    uint32_t count = 0;
    for (const HiddenArgument& hidden : hidden_arguments(module))
      load_slot(Token("in", count++), hidden.bits, hidden.name);
    return;
  }
  if (module.has_warp_ops) move(32, "%mask", "0xffffffff");
  if (module.passes_parameter) emit("cvta.param.u64", {"%parameter", compute(64, "mov.u64", {"parameter"})});
  if (module.scratch_size == 0) return;
  emit(concat(".local .align ", module.scratch_alignment, " .b8 scratch[", module.scratch_size, "]"));
  emit("mov.u32", {"%scratch", "scratch"});
}

void Emitter::emit_epilogue() {
  for (unsigned i = 0; i < result_.size(); ++i)
    store_slot(slot_of("result", i), function.return_type->shape.bits, result_[i]);
  emit("ret");
}

std::string Emitter::entry_signature() const {
  const Launch& launch = module.launch;
  std::string text = concat(".visible .entry ", launch.symbol, "(");
  if (launch.parameter_size != 0)
    text += concat(".param .align ", kWidestAccess, " .b8 parameter[", launch.parameter_size, "]");
  text += ")";
  if (const auto& size = launch.workgroup_size)
    text += concat("\n.reqntid ", (*size)[0], ", ", (*size)[1], ", ", (*size)[2]);
  if (launch.max_invocations != 0) text += concat("\n.maxntid ", launch.max_invocations);
  // ptxas would keep to the few registers that let a multiprocessor fill up, and leave few of the loads in flight.
  if (launch.workgroup_size && has_run_of_loads(function)) text += "\n.minnctapersm 1";
  return text;
}

void Emitter::run() {
  const size_t start = text_.size();
  emit_prologue();
  emit_blocks(*this);
  emit_epilogue();
  std::string head = concat("\n", is_entry() ? entry_signature() : signature_of(module, function), "\n{\n");
  for (size_t i = 0; i < counts_.size(); ++i)
    head += concat("  .reg ", kRegisterTypes[i], " ", kRegisterPrefixes[i], "<", counts_[i], ">;\n");
  head += "  .reg .b32 %shared, %scratch;\n  .reg .b64 %parameter;\n";
  if (module.has_warp_ops) head += concat("  .reg .b32 %mask, %goal, %m<", function.num_blocks, ">;\n");
  text_.insert(start, head);
  text_ += "}\n";
}

}  // namespace spinir::backend::ptx
