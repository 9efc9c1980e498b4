#include <algorithm>

#include "mapping/mapping.h"
#include "vtn/declarations.h"

namespace spinir::vtn {
namespace {

bool is_aggregate(const Type* type) { return !type->is_leaf() && !type->is(TypeKind::void_); }

spv::TypeFunction signature_of(Translator& t, spv::Function op) {
  const spv::Instruction signature = t.module.definition(op.function_type());
  require(signature.is<spv::TypeFunction>(), "%", op.function_type(), " is not a function type");
  return signature.as<spv::TypeFunction>();
}

spv::Instruction skip_lines(spv::Instruction op) {
  while (op.is<spv::Line>() || op.is<spv::NoLine>()) op = op.next();
  return op;
}

const Type* pointer_to_temporary(Translator& t, const Type* type) {
  require(!is_unsized(type), "a value cannot be of type ", type);
  return t.types.pointer(Mode::function_temp, type_in_mode(t, type, Mode::function_temp));
}

nir::Param make_param(Translator& t, spv::Instruction op, const Type* type) {
  require(op.is<spv::FunctionParameter>(), "the function has fewer parameters than its type");
  t.current = op;
  t.require_same_type(t.type(op.result_type_id()), type);
  require(!type->is(TypeKind::void_), "a parameter cannot be void");
  nir::Param param{type, t.shader.arena.copy(t.module.name(op.result_id()))};
  for (const spv::Annotation& annotation : t.module.annotations(op.result_id()))
    decorate(t, param.decorations, annotation);
  if (has(param.decorations.qualifiers, nir::Qualifier::by_value))
    require(type->is(TypeKind::pointer) && type->element && type->mode == Mode::function_temp,
            "ByVal needs a typed Function pointer");
  if (is_aggregate(type)) {
    param.type = pointer_to_temporary(t, type);
    param.decorations.qualifiers |= nir::Qualifier::by_value;
  }
  return param;
}

Value parameter_value(Translator& t, uint32_t index, const Type* type) {
  const nir::Param& param = t.b.function().params[index];
  Def* def = t.b.param(index);
  if (!has(param.decorations.qualifiers, nir::Qualifier::by_value)) return {type, def, param.decorations.access};
  Def* original = t.b.deref_cast(def, param.type->element);
  if (is_aggregate(type)) return is_stored(type) ? Value(type, original) : t.load(original, type);
  // ByVal gives the function a copy that it may write.
  Def* copy = t.temporary(type->element);
  t.b.copy_deref(copy, original);
  return {type, copy};
}

Def* argument(Translator& t, Id id, const Type* type) {
  const Value& value = t.value(id, type);
  if (!is_aggregate(type)) return exact_leaf(value.def, type);
  if (is_stored(type) && value.def->type() == type_in_mode(t, type, Mode::function_temp)) return value.def;
  Def* temporary = t.temporary(type);
  t.store(temporary, value);
  return temporary;
}

}  // namespace

nir::Function* add_function(Translator& t, Id id) {
  if (const Slot* known = t.slot(id); known && known->kind == Slot::function)
    return static_cast<nir::Function*>(known->object);
  const auto op = t.module.definition(id).as<spv::Function>();
  require(op.is<spv::Function>(), "%", id, " is not a function");
  const spv::Instruction user = std::exchange(t.current, op);
  const spv::TypeFunction signature = signature_of(t, op);
  const Type* returns = t.type(signature.return_type());
  t.require_same_type(t.type(op.result_type()), returns);

  const size_t hidden = is_aggregate(returns) ? 1 : 0;
  const auto params = t.scratch.array<nir::Param>(hidden + signature.parameters().size());
  if (hidden != 0) params[0].type = pointer_to_temporary(t, returns);
  spv::Instruction next = skip_lines(op.next());
  for (size_t i = hidden; i < params.size(); ++i, next = skip_lines(next.next()))
    params[i] = make_param(t, next, t.type(signature.parameters()[i - hidden]));
  t.current = op;

  nir::Linkage linkage{};
  const std::string_view name = read_linkage(t, id, linkage);
  nir::Function* function = t.shader.add_function(name, params, hidden != 0 ? nir::void_type() : returns);
  function->linkage = linkage;
  function->control = mapping::each_bit<nir::Control>(op.function_control(), mapping::to_control);
  require(next.is<spv::FunctionEnd>() == (linkage == nir::Linkage::import_),
          "a function must be either imported or have a body");
  if (linkage != nir::Linkage::import_) t.pending_functions.emplace_back(op, function);
  t.add_slot(id, Slot::function).object = function;
  t.current = user;
  return function;
}

spv::Instruction define_parameters(Translator& t, spv::Function op) {
  const size_t count = t.b.function().params.size();
  spv::Instruction next = skip_lines(op.next());
  for (size_t i = count - signature_of(t, op).parameters().size(); i < count; ++i, next = skip_lines(next.next())) {
    t.current = next;
    const Value value = parameter_value(t, i, t.type(next.result_type_id()));
    if (value.type->is_leaf() && has(value.access, Access::non_uniform)) value.def->flags |= InstrFlags::non_uniform;
    t.define(next.result_id(), value);
  }
  return next;
}

void emit_return(Translator& t, spv::Function op, spv::Instruction terminator) {
  const Type* returns = t.type(op.result_type());
  require(terminator.is<spv::Return>() == returns->is(TypeKind::void_), "the function returns ", returns);
  if (returns->is(TypeKind::void_)) return t.b.jump_return();
  const Value& value = t.value(terminator.as<spv::ReturnValue>().value(), returns);
  if (returns->is_leaf()) return t.b.jump_return(exact_leaf(value.def, returns));
  t.store(t.b.deref_cast(t.b.param(0), t.b.function().params[0].type->element), value);
  t.b.jump_return();
}

void handle(Translator& t, spv::FunctionCall op) {
  nir::Function* callee = t.callee(op.function());
  const spv::TypeFunction signature = signature_of(t, t.module.definition(op.function()).as<spv::Function>());
  const std::span<const Id> types = signature.parameters();
  const Type* result_type = t.type(op.result_type());
  t.require_same_type(result_type, t.type(signature.return_type()));
  require(op.arguments().size() == types.size(), "the function takes ", types.size(), " arguments");

  const std::span<Def*> arguments = t.scratch.array<Def*>(callee->params.size());
  const size_t hidden = arguments.size() - types.size();
  if (hidden != 0) arguments[0] = t.temporary(t.type(signature.return_type()));
  for (size_t i = 0; i < types.size(); ++i) arguments[hidden + i] = argument(t, op.arguments()[i], t.type(types[i]));
  Def* result = t.b.call(callee, arguments);
  if (hidden == 0) return t.define(op.result(), result_type, result);
  t.define(op.result(), is_stored(result_type) ? Value(result_type, arguments[0]) : t.load(arguments[0], result_type));
}

void refuse_recursion(Translator& t) {
  if (t.calls.empty()) return;
  // Peels off functions that nothing calls any more. The calls of one caller stand together.
  const auto callers = t.scratch.array<uint32_t>(t.shader.num_functions);
  const auto calls_of = t.scratch.array<std::span<const Translator::Call>>(t.shader.num_functions);
  for (const Translator::Call& call : t.calls) {
    ++callers[call.callee->index];
    auto& own = calls_of[call.caller->index];
    own = {own.empty() ? &call : own.data(), &call + 1};
  }
  Vector<uint32_t> peeled(&t.scratch);
  peeled.reserve(callers.size());
  for (uint32_t index = 0; index < callers.size(); ++index) {
    if (callers[index] == 0) peeled.push_back(index);
  }
  for (size_t i = 0; i < peeled.size(); ++i) {
    for (const Translator::Call& call : calls_of[peeled[i]]) {
      if (--callers[call.callee->index] == 0) peeled.push_back(call.callee->index);
    }
  }
  for (const Translator::Call& call : t.calls) {
    t.current = call.site;
    require(callers[call.caller->index] == 0, "this call is part of a recursion, or is reached from one");
  }
}

}  // namespace spinir::vtn
