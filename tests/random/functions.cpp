// Functions and calls.
#include <algorithm>

#include "random/generator.h"

namespace spinir::test::random {

void Generator::begin_function() {
  body_ = {.function = {.id = writer_.new_id()}};
  Block* entry = new_block();
  entry->scope = globals_;
  open(entry);
}

void Generator::end_function(const Words& parameter_types, const Words& parameters) {
  using Control = spv::FunctionControl;
  const Function& function = body_.function;
  const Id result = function.result ? function.result->id : writer_.intern(Op::TypeVoid, 0, {});
  const Id type = writer_.intern(Op::TypeFunction, 0, Words{result} + parameter_types);
  const Control control = body_.is_entry_point
                              ? Control::None
                              : rng_.pick({Control::None, Control::None, Control::Inline, Control::DontInline});
  Words words;
  encode(words, Op::Function, {result, function.id, word(control), type});
  for (size_t i = 0; i < parameters.size(); ++i)
    encode(words, Op::FunctionParameter, {parameter_types[i], parameters[i]});
  for (const Block* block : body_.order) {
    encode(words, Op::Label, {block->label});
    if (block == body_.order.front()) words = std::move(words) + body_.variables;
    for (const Phi& phi : block->phis) encode(words, Op::Phi, Words{phi.value.type->id, phi.value.id} + phi.incoming);
    words = std::move(words) + block->words;
  }
  encode(words, Op::FunctionEnd, {});
  writer_.add(Section::functions, words);
}

void Generator::write_helper() {
  begin_function();
  Function& function = body_.function;
  Words types, ids;
  for (uint32_t count = rng_.between(1, 3); count > 0; --count) {
    const Type* type = some_type();
    function.values.push_back(keep({writer_.new_id(), type, tame_range(type->bits)}));
    types.push_back(type->id);
    ids.push_back(function.values.back().id);
  }
  const auto add_pointer = [&](const Type* type, StorageClass storage) {
    function.pointers.push_back({writer_.new_id(), type, storage});
    types.push_back(types_.pointer(storage, type));
    ids.push_back(function.pointers.back().pointer);
    return function.pointers.back();
  };
  for (uint32_t count = rng_.below(3); count > 0; --count) {
    const Type* type = rng_.pick(palette_);
    body_.scope.places.push_back(
        add_pointer(type, is_kernel() && !rng_.one_in(3) ? StorageClass::Generic : StorageClass::Function));
  }
  function.returns_hash = rng_.one_in(3);
  function.result = function.returns_hash ? uint_ : rng_.one_in(4) ? nullptr : some_type();
  body_.hash = function.returns_hash ? local(uint_, number(1)) : add_pointer(uint_, StorageClass::Function);

  body_.statements = rng_.between(1, 10);
  while (body_.statements > 0) statements(4);
  leave();
  end_function(types, ids);
  helpers_.push_back(function);
}

void Generator::write_entry_point() {
  begin_function();
  body_.is_entry_point = true;
  body_.may_return = false;
  body_.hash = local(uint_, number(1));
  open_buffers();
  for (uint32_t count = rng_.below(4); count > 0; --count) declare_local();

  // Barriers come where every invocation is sure to get: between the outermost statements, and before any return.
  if (rng_.one_in(2)) {
    open_shared_memory();
    for (uint32_t phases = rng_.between(1, 2); phases > 0; --phases) {
      body_.statements = rng_.between(2, 8);
      statements(4);
      if (rng_.one_in(3))
        counted_loop(true);
      else
        exchange();
    }
  }
  body_.may_return = true;
  body_.statements = rng_.between(6, 30);
  while (body_.statements > 0) statements(4);
  for (const Place& place : std::vector(body_.scope.places)) {
    if (place.is_writable && !rng_.one_in(4)) observe(read(place));
  }
  leave();
  end_function(argument_types_, arguments_);

  const Id id = body_.function.id;
  const spv::ExecutionModel model = is_kernel() ? spv::ExecutionModel::Kernel : spv::ExecutionModel::GLCompute;
  const auto [x, y, z] = program_.local;
  writer_.add(Section::entry_point, Op::EntryPoint, Words{word(model), id} + literal(kEntryPoint) + interface_);
  if (!is_kernel() || rng_.one_in(2))
    writer_.add(Section::entry_point, Op::ExecutionMode, {id, word(spv::ExecutionMode::LocalSize), x, y, z});
}

void Generator::return_() {
  const Function& function = body_.function;
  if (body_.is_entry_point) write(output_, read(body_.hash).id);
  if (function.result)
    emit(Op::ReturnValue, {function.returns_hash ? read(body_.hash).id : operand(function.result)});
  else
    emit(Op::Return, {});
}

// A kernel's pointers may alias. A shader passes whole variables, and each only once.
Id Generator::pointer_argument(const Place& parameter, const Words& earlier) {
  const bool is_generic = parameter.storage == StorageClass::Generic;
  std::optional<Place> place = find_place(parameter.type, true);
  if (place && !is_generic && place->storage != StorageClass::Function) place.reset();
  if (place && !is_kernel() && (!place->is_variable || std::ranges::count(earlier, place->pointer) > 0)) place.reset();
  if (!place) place = initialized_local(parameter.type);
  return is_generic ? to_generic(*place).pointer : place->pointer;
}

void Generator::call() {
  if (helpers_.empty()) return store();
  const Function callee = rng_.pick(helpers_);
  if (callee.cost * body_.repeats > kMaxCost) return store();
  body_.function.cost += callee.cost * body_.repeats;
  Words operands = {callee.id};
  for (const Value& parameter : callee.values) operands.push_back(operand(parameter.type));
  for (const Place& parameter : callee.pointers) {
    const bool is_hash = !callee.returns_hash && &parameter == &callee.pointers.back();
    operands.push_back(is_hash ? body_.hash.pointer : pointer_argument(parameter, operands));
  }
  const Id type = callee.result ? callee.result->id : writer_.intern(Op::TypeVoid, 0, {});
  const Id result = emit(Op::FunctionCall, type, operands);
  if (callee.result && !rng_.one_in(6)) observe(keep({result, callee.result, tame_range(callee.result->bits)}));
}

}  // namespace spinir::test::random
