// The launch, and the memory that it gives to the entry point.
#include <cstring>

#include "random/generator.h"

namespace spinir::test::random {

using spv::BuiltIn;
using spv::Decoration;

namespace {

/// All invocations read `input` and update `counters`. Of the others, each invocation has one element.
enum Slot : uint8_t { input, state, words, pairs, counters, output };

constexpr uint32_t kWords = 8;

}  // namespace

void Generator::add_buffer(const Type* element, uint32_t count) {
  program_.slots.push_back(program_.buffers.size());
  Buffer& buffer = program_.buffers.emplace_back();
  buffer.bytes.resize(size_t{element->size} * count);
  for (uint32_t i = 0; i < count; ++i) list_fields(*element, i * element->size, buffer.fields);
  for (const Field& field : buffer.fields) {
    const uint64_t bits = field.is_float   ? tame_float(rng_, 8 * field.size)
                          : rng_.one_in(2) ? rng_.next()
                                           : some_bits(8 * field.size);
    std::memcpy(&buffer.bytes[field.offset], &bits, field.size);
  }
}

void Generator::plan_launch() {
  program_.local = rng_.pick<Extent>({{4, 1, 1}, {3, 2, 1}, {5, 1, 1}, {2, 4, 1}, {kMaxInvocations, 1, 1}});
  program_.groups = rng_.pick<Extent>({{1, 1, 1}, {2, 1, 1}, {1, 2, 1}});
  program_.parameter = some_bits(32);
  const Grid grid = program_.grid();
  const uint32_t invocations = grid.size[0] * grid.size[1];
  add_buffer(input_type_, 1);
  program_.buffers[input].is_uniform = rng_.one_in(2);
  add_buffer(state_type_, invocations);
  add_buffer(uint_, kWords * invocations);
  if (rng_.one_in(2))
    program_.slots.push_back(program_.slots[words]);
  else
    add_buffer(uint_, kWords * invocations);
  add_buffer(uint_, kCounters);
  add_buffer(uint_, invocations);
}

Id Generator::builtin(BuiltIn which, const Type* type) {
  Id& variable = builtins_[which];
  if (!variable) {
    variable = global(StorageClass::Input, type->id);
    writer_.decorate(variable, Decoration::BuiltIn, {word(which)});
    if (is_kernel()) writer_.decorate(variable, Decoration::Constant);
  }
  return emit(Op::Load, type->id, {variable});
}

Value Generator::read_id(BuiltIn which, uint32_t axis) {
  const Type* type = types_.integer(is_kernel() ? 64 : 32, 3);
  return resize(compute(Op::CompositeExtract, type->component(), {builtin(which, type), axis}), uint_);
}

Id Generator::invocation_number() {
  const auto linear = [&](BuiltIn which, uint32_t row) {
    const Value start = compute(Op::IMul, uint_, {read_id(which, 1).id, number(row)});
    return compute(Op::IAdd, uint_, {start.id, read_id(which, 0).id}).id;
  };
  local_index_ = !is_kernel() && rng_.one_in(2) ? builtin(BuiltIn::LocalInvocationIndex, uint_)
                                                : linear(BuiltIn::LocalInvocationId, program_.local[0]);
  if (rng_.one_in(2)) return linear(BuiltIn::GlobalInvocationId, program_.grid().size[0]);
  const Words factors = {linear(BuiltIn::WorkgroupId, 1), number(program_.local[0] * program_.local[1])};
  return compute(Op::IAdd, uint_, {compute(Op::IMul, uint_, factors).id, local_index_}).id;
}

// Declares a buffer, and gives its element `index`, or without that its only one.
Place Generator::bind(uint32_t slot, const Type* element, Id index) {
  const bool is_uniform = program_.buffers[program_.slots[slot]].is_uniform;
  const bool is_aliased = (slot == words || slot == pairs) && program_.slots[words] == program_.slots[pairs];
  const bool is_restrict = !is_aliased && !is_uniform && rng_.one_in(2);
  if (is_kernel()) {
    const StorageClass storage = is_uniform ? StorageClass::UniformConstant : StorageClass::CrossWorkgroup;
    const Id type = types_.pointer(storage, element);
    const Id base = writer_.new_id();
    argument_types_.push_back(type);
    arguments_.push_back(base);
    if (is_restrict)
      writer_.decorate(base, Decoration::FuncParamAttr, {word(spv::FunctionParameterAttribute::NoAlias)});
    return {index ? emit(Op::InBoundsPtrAccessChain, type, {base, index}) : base, element, storage, slot != input};
  }
  const StorageClass storage = is_uniform ? StorageClass::Uniform : StorageClass::StorageBuffer;
  const Id member = index ? writer_.declare(Op::TypeRuntimeArray, 0, {element->buffer_id}) : element->buffer_id;
  if (index) writer_.decorate(member, Decoration::ArrayStride, {element->size});
  const Id block = writer_.declare(Op::TypeStruct, 0, {member});
  writer_.decorate(block, Decoration::Block);
  writer_.decorate_member(block, 0, Decoration::Offset, {0});
  const Id variable = global(storage, block);
  writer_.decorate(variable, Decoration::DescriptorSet, {0});
  writer_.decorate(variable, Decoration::Binding, {slot});
  if (is_aliased || is_restrict) writer_.decorate(variable, is_aliased ? Decoration::Aliased : Decoration::Restrict);
  if (slot == input && !is_uniform) writer_.decorate(variable, Decoration::NonWritable);
  Words chain = {variable, number(0)};
  if (index) chain.push_back(index);
  return {emit(Op::AccessChain, types_.pointer(storage, element), chain), element, storage, slot != input};
}

Id Generator::read_parameter() {
  if (is_kernel()) {
    argument_types_.push_back(uint_->id);
    return arguments_.emplace_back(writer_.new_id());
  }
  const Id block = writer_.declare(Op::TypeStruct, 0, {uint_->id});
  writer_.decorate(block, Decoration::Block);
  writer_.decorate_member(block, 0, Decoration::Offset, {0});
  const Place parameters = {global(StorageClass::PushConstant, block), types_.structure({uint_}),
                            StorageClass::PushConstant};
  return read(descend(parameters, {0})).id;
}

void Generator::open_buffers() {
  const Id own = invocation_number();
  std::vector<Place>& places = body_.scope.places;
  places.push_back(bind(input, input_type_, 0));
  places.push_back(bind(state, state_type_, own));
  places.push_back(bind(words, types_.array(uint_, kWords), own));
  places.push_back(bind(pairs, types_.array(types_.integer(32, 2), kWords / 2), own));
  counters_ = bind(counters, types_.array(uint_, kCounters), 0);
  output_ = bind(output, uint_, own);
  keep({read_parameter(), uint_});
}

// Each invocation owns an element of a tile. Others read it only in exchange().
void Generator::open_shared_memory() {
  constexpr StorageClass kShared = StorageClass::Workgroup;
  const Type* element = rng_.pick(palette_);
  const Type* array = types_.array(element, kMaxInvocations);
  const bool is_open = !is_kernel() && rng_.one_in(3);
  const Id type =
      is_open ? writer_.declare(Op::TypeArray, 0, {element->id, spec_constant(2, kMaxInvocations)}) : array->id;
  tile_ = {global(kShared, type), array, kShared};
  const Id pointer = types_.pointer(kShared, element);
  const Place own = {emit(Op::AccessChain, pointer, {tile_.pointer, local_index_}), element, kShared};
  write(own, operand(element));
  body_.scope.places.push_back(own);

  shared_counter_ = {global(kShared, uint_->id), uint_, kShared};
  const Id scope = number(word(spv::Scope::Workgroup));
  emit(Op::AtomicExchange, uint_->id, {shared_counter_.pointer, scope, number(0), constant(uint_).id});
  exchange();
}

}  // namespace spinir::test::random
