// Functions, calls, and the way from an instruction to its rule.

#include <algorithm>
#include <optional>

#include "backend/spirv/emitter.h"
#include "mapping/mapping.h"
#include "spinir/nir/dominance.h"

namespace spinir::backend::spirv {
namespace {

using nir::Qualifier;

Id emit_call(Emitter& e, const Instr& instr, const Rule&) {
  const Id callee = e.function_id(*instr.as<nir::Call>().callee());
  const Id signature = callee->arg(1);
  Vector<Operand> operands(&e.arena);
  operands.reserve(instr.num_srcs + 2);
  operands.assign({callee->type, callee});
  for (unsigned i = 0; i < instr.num_srcs; ++i) {
    const Id argument = e.value_of_type(instr.src(i), signature->arg(i + 1));
    // An argument must be a whole variable, or an element of an array of handles, unless it may be a variable pointer.
    const bool is_whole = argument->is(spv::Op::Variable) || argument->is(spv::Op::FunctionParameter);
    if (is_pointer_type(argument->type) && !is_whole && storage_of(argument) != StorageClass::UniformConstant)
      e.allow_variable_pointer(argument->type);
    operands.emplace_back(argument);
  }
  return e.writer.effect(spv::Op::FunctionCall, Operands(operands), traits_of(instr));
}

Id emit_param(Emitter& e, const Instr& instr, const Rule&) {
  return e.parameters[instr.as<nir::LoadParam>().param_idx()];
}

Id emit_spec_constant(Emitter& e, const Instr& instr, const Rule&) {
  return e.types.constant(*instr.as<nir::LoadSpecConstant>().constant());
}

constexpr Rule kRules[] = {
    {Op::call, emit_call}, {Op::load_param, emit_param}, {Op::load_spec_constant, emit_spec_constant}};

const Rule* rule_for(Op op) {
  static const auto kRulesByOp = [] {
    std::array<const Rule*, nir::kNumOps> rules{};
    for (const std::span<const Rule> family :
         {std::span<const Rule>(kRules), pointer_rules(), memory_rules(), synchronization_rules(), image_rules(),
          group_rules(), stage_rules(), cooperative_matrix_rules()}) {
      for (const Rule& rule : family) rules[static_cast<unsigned>(rule.op)] = &rule;
    }
    return rules;
  }();
  return kRulesByOp[static_cast<unsigned>(op)];
}

Id operand(Emitter& e, const Def* def, char letter) {
  switch (letter) {
    case 'f': return e.floating(def);
    case 'b':
    case 'u': return e.unsigned_integer(def);
    case 'i': return e.integer(def);
    case 'p': return e.pointer(def);
    case 'h': return e.handle(def);
    default: return e.value(def);
  }
}

// A physical pointer that is a parameter must say whether it may alias.
nir::Decorations decorations_of(const nir::Param& param) {
  nir::Decorations decorations;
  decorations.qualifiers = param.decorations.qualifiers & Qualifier::relaxed_precision;
  if (!param.type->is(TypeKind::pointer)) return decorations;
  const Type* pointee = param.type->element ? param.type->element->without_arrays() : nullptr;
  if (pointee && pointee->is(TypeKind::pointer) && pointee->mode == Mode::global)
    decorations.qualifiers |= Qualifier::aliased_pointer;
  if (param.type->mode == Mode::function_temp || param.type->mode == Mode::shader_temp) return decorations;
  decorations.access = param.decorations.access & (Access::restrict | Access::coherent | Access::volatile_);
  const bool may_alias = param.type->mode == Mode::global || has(param.decorations.qualifiers, Qualifier::aliased);
  if (may_alias && !has(decorations.access, Access::restrict)) decorations.qualifiers |= Qualifier::aliased;
  return decorations;
}

}  // namespace

Id emit_plain(Emitter& e, const Instr& instr, const Rule& rule) {
  const char result = rule.signature[0];
  OperandList operands;
  if (result != '-') {
    operands.add(result == '=' ? e.value(instr.src(0))->type
                               : e.types.vector_type(result == 'f' ? nir::float_type(instr.bit_size())
                                                                   : nir::integer_type(instr.bit_size()),
                                                     instr.num_components()));
  }
  unsigned next = 0;
  for (const char letter : std::string_view(rule.signature + 2))
    operands.add(letter == 'S' ? e.scope(nir::Scope::subgroup) : operand(e, instr.src(next++), letter));
  const Id id = e.writer.read(rule.opcode, operands, result != '-' ? traits_of(instr) : Trait::none);
  return instr.is(nir::OpProperty::can_eliminate) ? id : e.writer.keep(id);
}

Id Emitter::read_once(spv::Op op, Operands operands) {
  const bool is_same =
      last_read_ && last_read_->is(op) && std::ranges::equal(last_read_->operands(), operands.subspan(1));
  return is_same ? last_read_ : last_read_ = writer.read(op, operands);
}

void Emitter::set_location(const Instr& instr) {
  const nir::Location location = function->location(instr);
  if (location.file == 0) return writer.set_line(nullptr);
  Id& file = files_[location.file - 1];
  if (!file) file = writer.string(shader.files[location.file - 1]);
  writer.set_line(file, location.line, location.column);
}

void Emitter::emit(const Instr& instr) {
  if (options.debug_info) set_location(instr);
  const nir::OpInfo& info = instr.info();
  if (info.kind == nir::OpKind::alu) {
    slot(&instr).value = emit_alu(*this, instr);
    return;
  }
  if (const uint32_t* scope =
          has(info.properties, nir::OpProperty::convergent) ? instr.find(nir::Index::execution_scope) : nullptr;
      scope && has(info.properties, nir::OpProperty::can_eliminate) &&
      static_cast<nir::Scope>(*scope) > nir::Scope::subgroup)
    refuse("Vulkan has ", instr.op, " for a subgroup only");
  if (!has(info.properties, nir::OpProperty::can_reorder) && instr.op != Op::store_deref) stores.notice(instr);
  if (const Rule* rule = rule_for(instr.op)) {
    slot(&instr).value = rule->handler(*this, instr, *rule);
  } else if (has(info.properties, nir::OpProperty::system_value)) {
    slot(&instr).value = emit_system_value(*this, instr);
  } else {
    refuse("the SPIR-V back end has no instruction for ", instr.op);
  }
  if (!has(info.properties, nir::OpProperty::can_eliminate)) forget_reads();
}

Id Emitter::function_id(nir::Function& callee) {
  if (function) functions_[function->index].callees.push_back(&callee);
  if (const Id known = functions_[callee.index].id) return known;
  if (!callee.has_body()) refuse("the function '", callee.name, "' is imported; link the shader first");
  const Id returned = types.type(callee.return_type);
  if (is_pointer_type(returned)) allow_variable_pointer(returned);
  const std::span<Operand> signature = arena.array<Operand>(callee.params.size() + 1);
  signature[0] = returned;
  for (size_t i = 0; i < callee.params.size(); ++i) {
    const Type* type = callee.params[i].type;
    signature[i + 1] = types.type(type);
    if (type->is(TypeKind::pointer) && type->mode == Mode::ssbo) allow_variable_pointer(signature[i + 1].id());
  }
  const auto control = mapping::each_bit(callee.control & ~nir::Control::opt_none, mapping::to_spirv_function_control);
  const Id id =
      writer.create(spv::Op::Function, {returned, control, writer.declare(spv::Op::TypeFunction, Operands(signature))});
  types.name(id, callee.name);
  pending_functions_.push_back(&callee);
  return functions_[callee.index].id = writer.keep(id);
}

void Emitter::emit_function(nir::Function& emitted) {
  function = &emitted;
  std::optional<nir::Dominance> dominance;
  if (emitted.first_block->next) dominance.emplace(emitted, arena);
  writer.begin_function(dominance ? &*dominance : nullptr);
  writer.set_block(*emitted.first_block);
  slots = arena.array<Slot>(emitted.num_instrs);
  gather_wishes(emitted, slots, arena);

  const Id signature = writer.place(functions_[emitted.index].id)->arg(1);
  parameters = arena.array<Id>(emitted.params.size());
  for (unsigned i = 0; i < parameters.size(); ++i) {
    parameters[i] = writer.effect(spv::Op::FunctionParameter, {signature->arg(i + 1)});
    types.decorate(parameters[i], std::nullopt, decorations_of(emitted.params[i]));
    types.name(parameters[i], emitted.params[i].name);
  }
  const Id label = writer.effect(spv::Op::Label, {});
  for (const nir::Variable* local : emitted.locals) variable(*local);
  for (const nir::EntryPoint* entry : functions_[emitted.index].entry_points) add_static_uses(*entry);
  emit_body(*this, label);
  writer.effect(spv::Op::FunctionEnd, {});
  function = nullptr;
}

}  // namespace spinir::backend::spirv
