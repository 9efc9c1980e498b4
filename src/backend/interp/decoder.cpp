// The decoder's registers, steps and variables.
#include "backend/interp/decoder.h"

namespace spinir::interp {

using namespace nir;

namespace {

/// Far more than any real shader has. It keeps offsets within 32 bits.
constexpr size_t kMaxRegisters = size_t{1} << 23;
constexpr uint64_t kPrivateAlignment = 8;

uint32_t subgroup_size(const Options& options, const EntryPoint* entry) {
  const ModeSetting* required = entry ? entry->find(ExecutionMode::subgroup_size) : nullptr;
  uint64_t size = required ? required->operands[0]->value : kDefaultSubgroupSize;
  if (options.subgroup_size != 0) size = options.subgroup_size;
  if (!std::has_single_bit(size) || size > kMaxSubgroupSize)
    fail(ErrorCode::unsupported, "the subgroup size ", size, " is not a power of two up to ", kMaxSubgroupSize);
  return size;
}

bool is_shared_block(const Variable& variable) {
  return variable.mode == Mode::shared && has(variable.type->flags, TypeFlags::block);
}

}  // namespace

Decoder::Decoder(const Statics& shared, const Options& chosen, const EntryPoint* entry_point)
    : statics(shared),
      options(chosen),
      entry(entry_point),
      callee_numbers_(shared.shader.num_functions),
      is_placed_(shared.shader.num_variables) {
  Footprint& footprint = code.footprint;
  footprint.subgroup_size = subgroup_size(options, entry);
  code.has_quads = entry && entry->find(ExecutionMode::derivative_group_quads);

  footprint.shared_size = statics.located_size(Mode::shared);
  const uint64_t scratch = statics.located_size(Mode::shader_temp);
  footprint.private_size = scratch_size_ = align_up(scratch, kPrivateAlignment);
  if (scratch != 0) code.placements.push_back({.object = kScratchMemory, .size = scratch, .slice_size = scratch_size_});
  for (const Variable* variable : statics.shader.variables) {
    if (is_shared_block(*variable))
      footprint.shared_size = std::max<uint64_t>(footprint.shared_size, variable->type->size);
    const bool has_offset = variable->mode == Mode::shared || variable->mode == Mode::shader_temp;
    if (has_offset && variable->decorations.get(Field::driver_location)) place(*variable);
  }
}

Reg Decoder::fresh_reg(unsigned size) {
  if (preset_numbers_.size() == kMaxRegisters)
    fail(ErrorCode::limit, "the shader has more than the interpreter's limit of ", kMaxRegisters, " values");
  preset_numbers_.push_back(0);
  return {static_cast<uint32_t>(preset_numbers_.size() - 1), static_cast<uint8_t>(size)};
}

Regs Decoder::fresh(Shape shape) {
  Regs regs(shape.components);
  for (Reg& reg : regs) reg = fresh_reg(register_size(shape));
  return regs;
}

Reg Decoder::constant(unsigned size, uint64_t bits) {
  bits &= bit_mask(8 * size);
  Reg& reg = constants_[size][bits];
  if (reg.size != 0) return reg;
  reg = fresh_reg(size);
  code.presets.push_back({reg, bits});
  preset_numbers_.back() = code.presets.size();
  return reg;
}

Reg Decoder::undefined(unsigned size) {
  Reg& reg = undefined_[size];
  if (reg.size != 0) return reg;
  reg = fresh_reg(size);
  code.presets.push_back({reg, 0, true});
  return reg;
}

std::optional<uint64_t> Decoder::known(Reg reg) const {
  const uint32_t number = preset_numbers_[reg.offset];
  return number != 0 ? std::optional(code.presets[number - 1].bits) : std::nullopt;
}

Reg Decoder::address_of(const Variable& variable) {
  if (variable.mode == Mode::push_const) return constant(sizeof(Pointer), pointer_to(kPushConstants));
  if (!is_placed_[variable.index]) place(variable);
  return constant(sizeof(Pointer), pointer_to(object_of(variable)));
}

void Decoder::place(const Variable& variable) {
  is_placed_[variable.index] = true;
  if (variable.linkage == Linkage::import_ && variable.mode != Mode::system)
    fail(ErrorCode::not_found, "the variable '", variable.name, "' is imported, and nothing defines it");
  const std::optional<uint32_t> location = variable.decorations.get(Field::driver_location);
  Footprint& footprint = code.footprint;
  Placement placement{.object = object_of(variable), .size = variable.type->size};
  switch (variable.mode) {
    case Mode::shared:
      if (location || is_shared_block(variable)) {
        placement.offset = location.value_or(0);
      } else {
        placement.offset = align_up(footprint.shared_size, std::max<uint64_t>(variable.type->align, 8));
        footprint.shared_size = placement.offset + placement.size;
      }
      break;
    case Mode::function_temp:
    case Mode::shader_temp:
    case Mode::system:
      if (location && variable.mode == Mode::shader_temp) {
        placement.offset = *location;
        placement.slice_size = std::max(scratch_size_, kPrivateAlignment);
      } else {
        placement.slice = footprint.private_size;
        placement.slice_size = align_up(std::max<uint64_t>(placement.size, 1), kPrivateAlignment);
        footprint.private_size += placement.slice_size;
      }
      break;
    case Mode::uniform:
      if (!variable.type->without_arrays()->is_handle()) unsupported("a uniform outside a block");
      return;
    case Mode::ubo:
    case Mode::ssbo:
    case Mode::global:
    case Mode::constant: return;
    default: unsupported(concat("a variable in ", variable.mode));
  }
  code.placements.push_back(placement);
  if (variable.mode != Mode::function_temp) globals_.push_back(&variable);
}

Step& Decoder::emit(StepFunction function, Regs dests, Regs srcs, std::array<uint64_t, 3> imm) {
  // One instruction on a cooperative matrix can take thousands of steps, and no register.
  code.decoded_size += sizeof(Step);
  if (code.decoded_size > kMaxMemory)
    fail(ErrorCode::limit, "the decoded shader takes more than ", kMaxMemory, " bytes");
  return segment_.steps.emplace_back(
      Step{.run = function, .dests = std::move(dests), .srcs = std::move(srcs), .imm = imm, .origin = origin_});
}

Reg Decoder::compute(StepFunction function, unsigned size, Regs srcs, std::array<uint64_t, 3> imm) {
  const Reg dest = fresh_reg(size);
  emit(function, {dest}, std::move(srcs), imm).is_pure = true;
  return dest;
}

void Decoder::unsupported(std::string_view what) const {
  fail(ErrorCode::unsupported, "the interpreter cannot run ", what);
}

Code decode(const Statics& statics, const Options& options, const Function& function, const EntryPoint* entry) {
  return Decoder(statics, options, entry).run(function);
}

}  // namespace spinir::interp
