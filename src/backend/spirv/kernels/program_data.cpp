// The variables in global and constant memory lie in one buffer, whose address is a push constant.

#include <algorithm>
#include <bit>

#include "backend/spirv/kernels/lowering.h"
#include "nir/lower/constant_bytes.h"
#include "nir/lower/derefs.h"

namespace spinir::backend::spirv::kernels {

using namespace nir;

namespace {

constexpr uint32_t kMostProgramData = 1U << 26;

uint32_t offset_of(const Variable& variable) { return *variable.decorations.get(Field::driver_location); }

uint32_t place_variables(Shader& shader) {
  uint64_t end = 0;
  for (Variable* variable : shader.variables) {
    if (!is_program_data(*variable)) continue;
    const uint32_t declared = std::bit_floor(variable->decorations.get(Field::alignment).value_or(1));
    const uint64_t offset = align_up(end, std::max<uint32_t>(declared, variable->type->align));
    end = offset + variable->type->size;
    if (end > kMostProgramData)
      fail(ErrorCode::limit, "the program's variables take more bytes than the limit of ", kMostProgramData);
    variable->decorations.set(Field::driver_location, offset);
  }
  return align_up(std::max<uint64_t>(end, 1), kWordSize);
}

Record relocation(uint32_t place, const Constant& address) {
  if (!is_program_data(*address.variable) || address.type->size != kAddressSize)
    refuse("an initializer holds the address of '", address.variable->name, "', which is no 64-bit device address");
  return {.kind = Kind::program_scope_variable_pointer_relocation,
          .offset = place,
          .size = kAddressSize,
          .object_offset = static_cast<uint32_t>(offset_of(*address.variable) + address.value)};
}

}  // namespace

bool is_program_data(const Variable& variable) {
  return variable.mode == Mode::global || variable.mode == Mode::constant;
}

ProgramData lay_out_program_data(Shader& shader) {
  ProgramData data{{Kind::constant_data_pointer_push_constant}, {}};
  data.bytes.data.resize(place_variables(shader));
  const std::span bytes(reinterpret_cast<uint8_t*>(data.bytes.data.data()), data.bytes.data.size());
  for (const Variable* variable : shader.variables) {
    if (!is_program_data(*variable)) continue;
    const uint64_t start = offset_of(*variable);
    const auto relocate = [&](uint64_t offset, uint32_t, const Constant& address) {
      data.relocations.push_back(relocation(start + offset, address));
    };
    if (variable->initializer) write_initializer(bytes.subspan(start), *variable, OpenConstants::refuse, relocate);
    if (variable->mode == Mode::global || !data.relocations.empty())
      data.bytes.kind = Kind::program_scope_variable_pointer_push_constant;
  }
  return data;
}

}  // namespace spinir::backend::spirv::kernels
