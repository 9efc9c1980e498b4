#include "backend/ptx/program_variables.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "backend/ptx/lowering.h"
#include "nir/lower/constant_bytes.h"
#include "nir/lower/derefs.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

constexpr uint64_t kLargestBlock = uint64_t{1} << 30;

bool is_at_program_scope(const Variable* variable) {
  return (variable->mode == Mode::global || variable->mode == Mode::constant) && variable->linkage != Linkage::import_;
}

bool needs_block(const Shader& shader) {
  Arena scratch(shader.memory());
  TypeSearch holds_pointer(scratch, [](const Type& type) { return type.is(TypeKind::pointer); });
  bool is_needed = std::ranges::any_of(shader.variables, [&](const Variable* variable) {
    return is_at_program_scope(variable) && (variable->mode == Mode::global || holds_pointer(variable->type));
  });
  for_each_instr(shader, [&](const Instr& instr) { is_needed |= instr.op == Op::printf; });
  return is_needed;
}

void place(Variable& variable, ProgramVariables& block) {
  const uint32_t alignment = alignment_of(variable);
  const uint64_t offset = align_up(block.size, alignment);
  block.size = offset + std::max(variable.type->size, 1U);
  block.alignment = std::max(block.alignment, alignment);
  if (block.size > kLargestBlock)
    fail(ErrorCode::limit, "the program-scope variables take more bytes than the limit of ", kLargestBlock);
  variable.decorations.set(Field::driver_location, offset);
}

void initialize(const Variable& variable, ProgramVariables& block) {
  const uint32_t start = *variable.decorations.get(Field::driver_location);
  write_initializer(std::span(block.initial).subspan(start), variable, OpenConstants::take_defaults,
                    [&](uint64_t at, uint32_t size, const Constant& to) {
                      if (size != sizeof(uint64_t)) refuse("an initializer with an address of ", 8 * size, " bits");
                      if (!is_at_program_scope(to.variable))
                        refuse("an initializer with the address of a variable outside the program");
                      const uint64_t target = *to.variable->decorations.get(Field::driver_location) + to.value;
                      std::memcpy(&block.initial[start + at], &target, sizeof target);
                      block.addresses.push_back(start + at);
                    });
}

}  // namespace

uint32_t alignment_of(const Variable& variable) {
  const uint32_t declared = std::bit_floor(variable.decorations.get(Field::alignment).value_or(1));
  return std::max({declared, uint32_t{variable.type->align}, kWidestAccess});
}

ProgramVariables place_program_variables(Shader& shader) {
  ProgramVariables block;
  if (!needs_block(shader)) return block;
  for (const bool is_initialized : {true, false}) {
    for (Variable* variable : shader.variables) {
      if (is_at_program_scope(variable) && has_initializer(*variable) == is_initialized) place(*variable, block);
    }
    if (is_initialized) block.initial.resize(block.size);
  }
  for (const Variable* variable : shader.variables) {
    if (is_at_program_scope(variable) && has_initializer(*variable)) initialize(*variable, block);
  }
  return block;
}

void ProgramVariables::relocate(uint64_t base) {
  for (const uint32_t at : addresses) {
    uint64_t address = 0;
    std::memcpy(&address, &initial[at], sizeof address);
    address += base;
    std::memcpy(&initial[at], &address, sizeof address);
  }
}

std::string ProgramVariables::string_at(uint64_t offset) const {
  const auto start = initial.begin() + static_cast<ptrdiff_t>(std::min<uint64_t>(offset, initial.size()));
  return {start, std::find(start, initial.end(), 0)};
}

}  // namespace spinir::backend::ptx
