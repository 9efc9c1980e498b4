#include "backend/interp/statics.h"

#include <cstring>

#include "backend/interp/interp.h"
#include "nir/lower/constant_bytes.h"
#include "spinir/util/error.h"

namespace spinir::interp {

using namespace nir;

namespace {

/// Keeps an address just past one object out of the next.
constexpr uint64_t kGap = Storage::kAlignment;

bool has_narrow_address(const Instr& instr) {
  if (instr.op == Op::store_global || instr.op == Op::global_atomic_store) return instr.src(1)->shape == Shape(32);
  const bool is_access = (instr.op >= Op::load_global && instr.op <= Op::global_atomic_swap);
  return (is_access || instr.op == Op::load_global_constant) && instr.src(0)->shape == Shape(32);
}

bool has_narrow_addresses(const Shader& shader) {
  if (shader.types.pointer_bits == 32) return true;
  for (const Function* function : shader.functions) {
    for (const Block& block : function->blocks()) {
      for (const Instr& instr : block.instrs()) {
        if (has_narrow_address(instr)) return true;
      }
    }
  }
  return false;
}

bool is_at_program_scope(const Variable& variable) {
  return variable.mode == Mode::global || variable.mode == Mode::constant;
}

}  // namespace

void append(std::string& text, const Object& object) {
  const Variable* variable = object.variable;
  if (object.role == Object::Role::block) {
    text += object.name;
    return;
  }
  if (object.role == Object::Role::argument) {
    text += concat("argument ", object.number);
  } else if (!variable) {
    text += "a buffer";
  } else if (const std::optional<uint32_t> binding = variable->decorations.get(Field::binding)) {
    text += concat("binding ", variable->decorations.get(Field::descriptor_set).value_or(0), ".", *binding);
    if (object.role == Object::Role::element) text += concat("[", object.number, "]");
  } else {
    text += concat(object.name.empty() ? "a " : "the ", variable->mode, " variable");
  }
  if (!object.name.empty()) text += concat(" '", object.name, "'");
}

uint64_t AddressSpace::reserve(uint32_t object, uint64_t size) {
  if (!is_narrow_) return pointer_to(object);
  const uint64_t address = std::exchange(next_, align_up(next_ + size + kGap, kGap));
  if (next_ > UINT32_MAX) fail(ErrorCode::limit, "the program's memory does not fit its 32-bit addresses");
  return address;
}

uint64_t AddressSpace::expose(uint32_t object, const std::byte* data, uint64_t size) {
  return is_narrow_ ? reserve(object, size) : reinterpret_cast<uintptr_t>(data);
}

Statics::Statics(const Shader& source) : shader(source), addresses(has_narrow_addresses(source)) {
  if (shader.num_variables > kMaxObjects / 2) fail(ErrorCode::limit, "more than ", kMaxObjects / 2, " variables");
  constexpr Object::Role kBlock = Object::Role::block;
  objects = {{.mode = Mode::shared, .role = kBlock, .name = "shared memory"},
             {.mode = Mode::shader_temp, .role = kBlock, .name = "scratch memory"},
             {.mode = Mode::constant, .is_writable = false, .role = kBlock, .name = "the constant data"},
             {.mode = Mode::push_const, .is_writable = false, .role = kBlock, .name = "the push constants"},
             {.address = pointer_to(kNoBuffer), .is_bound = false, .role = kBlock, .name = "a buffer index"}};
  objects.resize(kNumFixedObjects + shader.num_variables);
  const auto declare = [&](const Variable* variable) {
    Object& object = objects[object_of(*variable)];
    object = {.mode = variable->mode, .variable = variable, .name = variable->name};
    if (is_resource(*variable) || is_at_program_scope(*variable)) return;
    object.address = addresses.reserve(object_of(*variable), variable->type->size);
  };
  for (const Variable* variable : shader.variables) declare(variable);
  for (const Function* function : shader.functions) {
    for (const Variable* variable : function->locals) declare(variable);
  }
  allocate_globals();
}

uint64_t Statics::located_size(Mode mode) const {
  uint64_t size = 0;
  for (const Variable* variable : shader.variables) {
    const std::optional<uint32_t> location = variable->decorations.get(Field::driver_location);
    if (variable->mode == mode && location) size = std::max(size, uint64_t{*location} + variable->type->size);
  }
  return size;
}

void Statics::allocate_globals() {
  std::vector<std::pair<const Variable*, uint64_t>> offsets;
  uint64_t size = objects[kConstantData].size = located_size(Mode::constant);
  for (const Variable* variable : shader.variables) {
    if (!is_at_program_scope(*variable)) continue;
    const std::optional<uint32_t> location = variable->decorations.get(Field::driver_location);
    const uint64_t offset = location && variable->mode == Mode::constant ? *location : align_up(size + kGap, kGap);
    offsets.emplace_back(variable, offset);
    size = std::max(size, offset + variable->type->size);
  }
  if (size > kMaxMemory) fail(ErrorCode::limit, "program-scope variables take more than ", kMaxMemory, " bytes");

  storage_ = Storage(size);
  objects[kConstantData].data = storage_.data();
  for (const auto& [variable, offset] : offsets) {
    Object& object = objects[object_of(*variable)];
    object.data = storage_.data() + offset;
    object.size = variable->type->size;
    object.address = addresses.expose(object_of(*variable), object.data, object.size);
    object.is_writable = variable->mode == Mode::global;
  }
  for (const auto& [variable, offset] : offsets) {
    if (variable->initializer) initialize(storage_.data() + offset, *variable);
  }
}

void Statics::initialize(std::byte* dest, const Variable& variable) const {
  const auto write_address = [&](uint64_t at, uint32_t size, const Constant& value) {
    const uint64_t address = objects[object_of(*value.variable)].address + value.value;
    std::memcpy(dest + at, &address, std::min<size_t>(size, sizeof address));
  };
  write_initializer({reinterpret_cast<uint8_t*>(dest), variable.type->size}, variable, OpenConstants::take_defaults,
                    write_address);
}

}  // namespace spinir::interp
