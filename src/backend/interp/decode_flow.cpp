// The decoder's walk over functions and their control flow.
#include <algorithm>
#include <unordered_set>

#include "backend/interp/decoder.h"
#include "backend/interp/machine.h"

namespace spinir::interp {

using namespace nir;

namespace {

constexpr std::array kFamilies = {decode_alu,   decode_pointer, decode_memory, decode_lowered, decode_system,
                                  decode_group, decode_image,   decode_print,  decode_matrix};

bool may_wait(const Instr& instr) {
  if (instr.shape.empty() || instr.kind() != OpKind::intrinsic) return false;
  const bool is_atomic = instr.find(Index::semantics) != nullptr;
  return is_atomic ||
         has(index_of<Access>(instr, Index::access), Access::volatile_ | Access::coherent | Access::visible);
}

void run_argument(Machine& m, const Step& step) {
  for (unsigned i = 0; i < step.dests.size(); ++i) {
    const uint64_t bits = m.bindings().arguments[step.imm[0]][i];
    for (const unsigned lane : m.active()) m.set(step.dests[i], lane, bits);
  }
}

void run_result(Machine& m, const Step& step) {
  m.job().result.clear();
  for (const Reg src : step.srcs) m.job().result.push_back(m.get(src, 0));
}

}  // namespace

Code Decoder::run(const Function& function) {
  code.function = &function;
  callee(function);
  try {
    for (uint32_t number = 0; number < callees_.size(); ++number) decode_function(number);
  } catch (Error& error) {
    set_place(error, origin_);
    throw;
  }
  decode_start(function);
  for (Segment& segment : code.segments) {
    if (segment.leave == Leave::call) segment.target = callees_[segment.target].start;
  }
  finish_code(code, preset_numbers_.size());
  return std::move(code);
}

/// No function recurses, so each has one set of registers for all its calls.
uint32_t Decoder::callee(const Function& function) {
  uint32_t& number = callee_numbers_[function.index];
  if (number != 0) return number - 1;
  if (!function.has_body())
    fail(ErrorCode::not_found, "the function '", function.name, "' is imported, and nothing defines it");
  Callee& added = callees_.emplace_back(Callee{.function = &function});
  for (const Param& param : function.params) added.params.push_back(fresh(param.type->shape));
  added.result = fresh(function.return_type->shape);
  number = callees_.size();
  return number - 1;
}

void Decoder::decode_function(uint32_t number) {
  const Function& function = *callees_[number].function;
  const uint32_t start = callees_[number].start = code.segments.size();
  values_.assign(function.num_instrs, {});
  origin_ = {&function, nullptr};
  for (const Variable* local : function.locals) emit_initializer(*this, *local);

  // Jumps name blocks, until each has its first segment.
  std::vector<uint32_t> segment_of(function.num_blocks);
  for (const Block& block : function.blocks()) {
    segment_of[block.index] = code.segments.size();
    for (const Instr& instr : block.instrs()) decode_instr(instr, number);
    decode_exit(block, number);
  }
  for (Segment& segment : std::span(code.segments).subspan(start)) {
    if (segment.leave > Leave::select) continue;
    segment.target = segment_of[segment.target];
    segment.other = segment_of[segment.other];
    for (Segment::Case& option : segment.cases) option.target = segment_of[option.target];
  }
}

void Decoder::decode_instr(const Instr& instr, uint32_t number) {
  origin_.instr = &instr;
  ++segment_.cost;
  segment_.may_wait |= may_wait(instr);
  if (instr.op == Op::phi) {
    define(instr, instr.num_srcs == 1 ? value(instr.src(0)) : phi_value(instr));
  } else if (const auto* param = instr.try_as<LoadParam>()) {
    define(instr, callees_[number].params[param->param_idx()]);
  } else if (const auto* invoke = instr.try_as<Call>()) {
    std::vector<Regs> arguments;
    for (const Def* src : instr.srcs()) arguments.push_back(value(src));
    define(instr, call(*invoke->callee(), arguments));
  } else if (std::ranges::none_of(kFamilies, [&](auto family) { return family(*this, instr); })) {
    unsupported(name_of(instr.op));
  }
}

Regs Decoder::call(const Function& function, const std::vector<Regs>& arguments) {
  const uint32_t number = callee(function);
  for (size_t i = 0; i < arguments.size(); ++i) emit_copy(*this, callees_[number].params[i], arguments[i]);
  end_segment(Leave::call, number);
  Regs result = fresh(function.return_type->shape);
  emit_copy(*this, result, callees_[number].result);
  return result;
}

const Regs& Decoder::phi_value(const Instr& phi) { return value(&phi).empty() ? define(phi) : value(&phi); }

void Decoder::pass_to_phis(const Block& target, uint32_t slot) {
  if (target.num_preds == 1) return;
  Regs dests;
  Regs srcs;
  std::unordered_set<uint32_t> written;
  for (const Instr* phi = target.first; phi && phi->op == Op::phi; phi = phi->next) {
    for (unsigned i = 0; i < phi->num_components(); ++i) {
      const Reg dest = phi_value(*phi)[i];
      Reg src = value(phi->src(slot))[i];
      if (src == dest) continue;
      // Phis change all at once, so one that reads an earlier one gets a copy of its old value.
      if (written.contains(src.offset)) {
        const Reg old = std::exchange(src, fresh_reg(src.size));
        emit_copy(*this, {src}, {old});
      }
      written.insert(dest.offset);
      dests.push_back(dest);
      srcs.push_back(src);
    }
  }
  emit_copy(*this, dests, srcs);
}

void Decoder::decode_exit(const Block& block, uint32_t number) {
  const auto jump = [&](const Block& target, uint32_t slot) {
    pass_to_phis(target, slot);
    segment_.other = target.index;
    end_segment(Leave::jump, target.index);
  };
  if (const Block* successor = block.successor()) return jump(*successor, block.slot);
  if (block.exit == Exit::return_) {
    if (block.operand) emit_copy(*this, callees_[number].result, value(block.operand));
    return end_segment(Leave::return_);
  }
  if (block.exit != Exit::enter) return end_segment(Leave::unreachable);

  const Construct& construct = *block.target;
  if (!block.operand) return jump(*construct.arms[0], 0);
  segment_.operand = scalar(block.operand);
  segment_.other = construct.arms.back()->index;
  for (const SwitchCase& option : construct.cases)
    segment_.cases.push_back({option.value, construct.arms[option.arm]->index});
  std::ranges::sort(segment_.cases, {}, &Segment::Case::value);
  end_segment(construct.is(ConstructKind::if_) ? Leave::branch : Leave::select, construct.arms[0]->index);
}

void Decoder::end_segment(Leave leave, uint32_t target) {
  segment_.leave = leave;
  segment_.target = target;
  segment_.origin = origin_;
  code.segments.push_back(std::exchange(segment_, {}));
}

void Decoder::initialize_globals() {
  // Most reads of a system variable are decoded as its value. It needs filling only if a step has its address.
  std::unordered_set<uint64_t> addressed;
  for (const Segment& segment : code.segments) {
    for (const Step& step : segment.steps) {
      for (const Reg src : step.srcs) {
        if (const std::optional<uint64_t> bits = known(src)) addressed.insert(object_of(*bits));
      }
    }
  }
  // An initializer can bring in another variable, so the list grows.
  for (size_t i = 0; i < globals_.size(); ++i) {
    const Variable& variable = *globals_[i];
    if (variable.initializer) emit_initializer(*this, variable);
    if (variable.mode != Mode::system || !addressed.contains(object_of(variable))) continue;
    const Regs regs = emit_system_value(*this, variable.decorations.builtin, variable.type->shape);
    emit_store(*this, address_of(variable), regs);
  }
}

void Decoder::decode_start(const Function& function) {
  code.start = code.segments.size();
  origin_ = {&function, nullptr};
  initialize_globals();
  std::vector<Regs> arguments;
  for (const Param& param : function.params) {
    const uint64_t number = arguments.size();
    emit(run_argument, arguments.emplace_back(fresh(param.type->shape)), {}, {number});
  }
  const Regs result = call(function, arguments);
  if (!entry) emit(run_result, {}, result).checked = result.size();
  end_segment(Leave::return_);
}

}  // namespace spinir::interp
