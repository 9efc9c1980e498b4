// The types, constants and globals of a program.
#include "random/generator.h"

namespace spinir::test::random {

using spv::Capability;

Program generate(Flavour flavour, uint64_t seed) { return Generator(flavour, seed).generate(); }

Generator::Generator(Flavour flavour, uint64_t seed)
    : rng_(Rng(2 * seed + word(flavour)).next()), types_(writer_, flavour), uint_(types_.integer()) {
  program_.flavour = flavour;
}

Program Generator::generate() {
  write_preamble();
  choose_types();
  plan_launch();
  declare_spec_constants();
  declare_globals();
  for (uint32_t helpers = rng_.below(4); helpers > 0; --helpers) write_helper();
  write_entry_point();
  program_.words = writer_.finish(is_kernel() ? 0x00010200 : 0x00010500);
  return std::move(program_);
}

void Generator::write_preamble() {
  const auto declare = [&](std::initializer_list<Capability> capabilities) {
    for (const Capability capability : capabilities) writer_.add(Section::preamble, Op::Capability, {word(capability)});
  };
  declare({Capability::Int8, Capability::Int16, Capability::Int64, Capability::Float64});
  if (is_kernel()) {
    declare({Capability::Kernel, Capability::Addresses, Capability::GenericPointer});
  } else {
    declare({Capability::Shader, Capability::Float16, Capability::UniformAndStorageBuffer8BitAccess,
             Capability::UniformAndStorageBuffer16BitAccess});
  }
  extended_set_ = writer_.new_id();
  writer_.add(Section::preamble, Op::ExtInstImport,
              Words{extended_set_} + literal(is_kernel() ? "OpenCL.std" : "GLSL.std.450"));
  writer_.add(Section::preamble, Op::MemoryModel,
              {word(is_kernel() ? spv::AddressingModel::Physical64 : spv::AddressingModel::Logical),
               word(is_kernel() ? spv::MemoryModel::OpenCL : spv::MemoryModel::GLSL450)});
}

void Generator::choose_types() {
  palette_ = {uint_};
  for (int i = 0; i < 4; ++i) {
    const uint32_t width = rng_.pick({1, 1, 1, 2, 3, 4});
    const uint32_t real_bits = rng_.pick({32, 32, 64, is_kernel() ? 32 : 16});
    palette_.push_back(i == 0 ? types_.basic(Kind::real, real_bits, width)
                              : types_.integer(rng_.pick({8, 16, 32, 32, 64}), width));
  }
  for (int i = rng_.between(1, 4); i > 0; --i) palette_.push_back(some_aggregate(rng_.one_in(2)));
  input_type_ = some_structure(true);
  state_type_ = some_structure(true);
  palette_.push_back(state_type_);
}

const Type* Generator::some_type() { return rng_.one_in(12) ? types_.boolean() : rng_.pick(palette_); }

const Type* Generator::some_basic_type() {
  const Type* type = some_type();
  while (!type->is_basic()) type = rng_.pick(type->parts);
  return type;
}

const Type* Generator::some_integer(uint32_t width) {
  const Type* type = some_basic_type();
  return types_.integer(type->kind == Kind::integer ? type->bits : rng_.pick({8, 16, 32, 32, 64}), width);
}

const Type* Generator::some_real(uint32_t width) {
  return types_.basic(Kind::real, rng_.one_in(4) ? rng_.pick({32, 64}) : palette_[1]->bits, width);
}

const Type* Generator::some_aggregate(bool for_buffer) {
  if (!is_kernel() && rng_.one_in(4)) {
    const Type* column = some_real(rng_.between(2, 4));
    const uint32_t columns = rng_.between(2, 4);
    return types_.matrix(column, columns, rng_.one_in(2));
  }
  if (rng_.one_in(3)) return some_structure(for_buffer);
  const Type* element = some_type();
  if (element->leaves > 16 || (element->has_boolean && (for_buffer || is_kernel()))) element = uint_;
  // vtn keeps up to 32 leaves as values, and more in memory.
  const uint32_t length = rng_.one_in(3) ? 31 / element->leaves + rng_.below(4) : rng_.between(1, 5);
  return types_.array(element, length);
}

const Type* Generator::some_structure(bool for_buffer) {
  std::vector<const Type*> members;
  uint32_t leaves = 0;
  for (const size_t count = rng_.between(2, 5); members.size() < count;) {
    const Type* member = some_type();
    const bool fits = leaves + member->leaves <= 64 && !(member->has_boolean && (for_buffer || is_kernel()));
    members.push_back(fits ? member : uint_);
    leaves += members.back()->leaves;
  }
  return types_.structure(members);
}

Id Generator::spec_constant(uint32_t preset, uint32_t chosen) {
  const Id id = writer_.declare(Op::SpecConstant, uint_->id, {preset});
  writer_.decorate(id, spv::Decoration::SpecId, {id});
  if (chosen != preset) program_.spec_values.push_back({id, chosen});
  return id;
}

void Generator::declare_spec_constants() {
  std::vector<Value>& values = globals_.values;
  for (uint32_t count = rng_.below(3); count > 0; --count) {
    const uint32_t preset = some_bits(32);
    values.push_back({spec_constant(preset, rng_.one_in(3) ? preset : some_bits(32)), uint_});
  }
  if (values.empty() || is_kernel()) return;
  const auto derive = [&](Op op, const Type* type) {
    const Id id = writer_.declare(Op::SpecConstantOp, type->id, {word(op), rng_.pick(values).id, constant(uint_).id});
    values.push_back({id, type});
  };
  derive(rng_.pick({Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseXor, Op::BitwiseAnd}), uint_);
  derive(rng_.pick({Op::ULessThan, Op::SGreaterThan, Op::INotEqual}), types_.boolean());
}

Id Generator::global(StorageClass storage, Id pointee, Id initializer) {
  const Id pointer = writer_.intern(Op::TypePointer, 0, {word(storage), pointee});
  const Id id =
      writer_.declare(Op::Variable, pointer, initializer ? Words{word(storage), initializer} : Words{word(storage)});
  if (!is_kernel() || storage == StorageClass::Input) interface_.push_back(id);
  return id;
}

void Generator::declare_globals() {
  const StorageClass storage = is_kernel() ? StorageClass::UniformConstant : StorageClass::Private;
  for (uint32_t count = rng_.below(4); count > 0; --count) {
    const Type* type = rng_.pick(palette_);
    const Id id = global(storage, type->id, constant(type).id);
    if (is_kernel()) writer_.decorate(id, spv::Decoration::Constant);
    globals_.places.push_back({id, type, storage, !is_kernel() && !rng_.one_in(4)});
  }
}

}  // namespace spinir::test::random
