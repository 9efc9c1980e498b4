#include "tools/spinir-run/slots.h"

#include <algorithm>
#include <map>

#include "nir/lower/derefs.h"
#include "pipe/clspv/arguments.h"
#include "spinir/nir/views.h"
#include "tools/spinir-run/words.h"

namespace spinir::run {

using namespace nir;

namespace {

SlotKind kind_of_handle(const Type* type) {
  if (type->is(TypeKind::image)) return SlotKind::image;
  if (type->is(TypeKind::sampler)) return SlotKind::sampler;
  if (!type->is(TypeKind::sampled_image)) fail(ErrorCode::unsupported, "spinir-run cannot bind the type ", type);
  return SlotKind::sampled_image;
}

void set_handle(Slot& slot, const Type* type) {
  slot.kind = kind_of_handle(type);
  slot.type = type->is(TypeKind::sampled_image) ? type->element : type;
  // A texel buffer takes no sampler.
  if (slot.kind == SlotKind::sampled_image && slot.type->dim == Dim::buffer) slot.kind = SlotKind::image;
}

Slot argument_slot(Shader& shader, const Param& param, uint32_t index) {
  Slot slot{.key = std::to_string(index),
            .name = std::string(param.name),
            .kind = SlotKind::value,
            .type = param.type,
            .is_kernel_argument = true,
            .binding = index};
  if (param.type->is_handle()) set_handle(slot, param.type);
  if (!param.type->is(TypeKind::pointer)) return slot;
  const Type* pointee = param.type->element;
  slot.type = pointee && pointee->size != 0 ? pointee : nullptr;
  if (param.type->mode == Mode::function_temp) return slot;
  if (slot.type) slot.type = shader.types.array(slot.type, {});
  slot.kind = param.type->mode == Mode::shared ? SlotKind::local_memory : SlotKind::buffer;
  slot.is_writable = slot.kind == SlotKind::buffer && param.type->mode != Mode::constant &&
                     !has(param.decorations.access, Access::readonly);
  return slot;
}

Slot argument_slot(Shader& shader, const pipe::clspv::Argument& argument, uint32_t index) {
  Slot slot{.key = std::to_string(index), .type = argument.type, .is_kernel_argument = true, .binding = index};
  if (argument.record && argument.record->info) slot.name = argument.record->info->name;
  switch (argument.kind) {
    case ArgumentKind::global: slot.is_writable = true; break;
    case ArgumentKind::constant: break;
    case ArgumentKind::value: slot.kind = SlotKind::value; break;
    case ArgumentKind::local: slot.kind = SlotKind::local_memory; break;
    case ArgumentKind::sampler: slot.kind = SlotKind::sampler; break;
    case ArgumentKind::image: slot.kind = SlotKind::image; break;
    case ArgumentKind::opaque: slot.is_used = false; break;
  }
  if (slot.kind == SlotKind::image && !slot.type)
    slot.type = shader.types.intern({.kind = TypeKind::image, .base = BaseType::float32, .dim = Dim::d2});
  // The launch decides how long the array is.
  if (slot.type && slot.type->is(TypeKind::array) &&
      (slot.type->length.open || argument.kind == ArgumentKind::constant))
    slot.type = shader.types.array(slot.type->element, {}, slot.type->stride);
  return slot;
}

bool is_read_only(const Variable& variable, const Type* block) {
  const auto is_marked = [](const Member& member) { return has(member.decorations->access, Access::readonly); };
  return has(variable.decorations.access, Access::readonly) ||
         (!block->members.empty() && std::ranges::all_of(block->members, is_marked));
}

Slot descriptor_slot(const Variable& variable) {
  const Type* inner = variable.type->without_arrays();
  Slot slot{.key = {},
            .name = std::string(variable.name),
            .type = variable.type,
            .set = variable.decorations.get(Field::descriptor_set).value_or(0),
            .binding = variable.decorations.get(Field::binding).value_or(0)};
  slot.key = concat(slot.set, ".", slot.binding);
  slot.is_array = inner != variable.type && (inner->is_handle() || has(inner->flags, TypeFlags::block));
  if (slot.is_array) slot.type = inner;
  if (slot.name.empty()) slot.name = slot.type->name;
  if (variable.mode == Mode::uniform) set_handle(slot, inner);
  slot.is_writable = variable.mode == Mode::ssbo && !is_read_only(variable, inner);
  return slot;
}

/// By variable. Lowered code can reach a variable without naming it.
std::vector<bool> find_uses(const Shader& shader) {
  std::vector<bool> is_used(shader.num_variables);
  bool is_lowered = false;
  for_each_instr(shader, [&](const Instr& instr) {
    if (const auto* deref = instr.try_as<DerefVar>()) is_used[deref->variable()->index] = true;
    is_lowered |= instr.op >= Op::load_ssbo && instr.op <= Op::image_order;
  });
  if (is_lowered) is_used.assign(is_used.size(), true);
  return is_used;
}

std::string_view usage(const Slot& slot) {
  if (slot.is_optional)
    return slot.is_made_of_elements ? "the result (--save or --print)" : "perhaps a value (--arg or --buffer)";
  switch (slot.kind) {
    case SlotKind::buffer: return "a buffer (--buffer, --values or --zeros)";
    case SlotKind::value: return slot.is_kernel_argument ? "a value (--arg or --buffer)" : "values (--push)";
    case SlotKind::local_memory: return "local memory (--local-memory)";
    case SlotKind::sampler: return "a sampler (--sampler)";
    case SlotKind::sampled_image: return "a sampled image (--image or --blank, and perhaps --sampler)";
    default: return "an image (--image or --blank)";
  }
}

}  // namespace

void append(std::string& text, const Slot& slot) {
  const std::string_view usual = slot.is_kernel_argument ? "argument" : "binding";
  text += slot.key == "push" ? "the push constant block" : concat(slot.noun.empty() ? usual : slot.noun, " ", slot.key);
  if (!slot.name.empty()) text += concat(" '", slot.name, "'");
}

std::vector<Slot> list_slots(Shader& shader) {
  std::vector<Slot> slots;
  for (const EntryPoint* entry : shader.entry_points) {
    for (const Param& param : entry->function->params) slots.push_back(argument_slot(shader, param, slots.size()));
  }

  const std::vector<bool> is_used = find_uses(shader);
  std::map<std::pair<uint64_t, uint32_t>, Slot> bindings;
  for (const Variable* variable : shader.variables) {
    const bool is_push = variable->mode == Mode::push_const;
    const bool is_descriptor = variable->mode >= Mode::uniform && variable->mode <= Mode::ssbo;
    if ((!is_push && !is_descriptor) || variable->decorations.get(Field::inline_sampler)) continue;
    if (!is_used[variable->index] && variable->mode == Mode::uniform) continue;
    Slot slot = is_push ? Slot{"push", std::string(variable->name), SlotKind::value, variable->type}
                        : descriptor_slot(*variable);
    slot.is_used = is_used[variable->index];
    // Several variables may share a binding.
    Slot& first = bindings.try_emplace({is_push ? UINT64_MAX : slot.set, slot.binding}, slot).first->second;
    if (!first.is_used || (is_push && slot.type->size > first.type->size)) first = slot;
    first.is_writable |= slot.is_writable;
    if (first.kind != slot.kind && slot.is_used && std::min(first.kind, slot.kind) >= SlotKind::image) {
      if (first.kind == SlotKind::sampler) first.type = slot.type;
      first.kind = SlotKind::sampled_image;
    }
  }
  for (const auto& [key, slot] : bindings) slots.push_back(slot);
  return slots;
}

std::vector<Slot> list_slots(Shader& shader, const spv::clspv::Kernel& kernel) {
  std::vector<Slot> slots;
  for (const pipe::clspv::Argument& argument : pipe::clspv::describe_arguments(shader, shader.entry_point(), kernel))
    slots.push_back(argument_slot(shader, argument, slots.size()));
  return slots;
}

Slot find_slot(const std::vector<Slot>& slots, std::string_view text) {
  const std::vector<uint64_t> numbers = parse_numbers(text, '.').value_or(std::vector<uint64_t>());
  const bool is_binding = numbers.size() == 2 || numbers.size() == 3;
  const std::string key = is_binding ? concat(numbers[0], ".", numbers[1]) : std::string(text);
  auto found = std::ranges::find(slots, key, &Slot::key);
  if (found == slots.end() && !text.empty()) found = std::ranges::find(slots, text, &Slot::name);
  if (found != slots.end()) {
    Slot slot = *found;
    if (numbers.size() == 3 && numbers[2] != 0) {
      require(slot.is_array, slot, " is no array, so it has no element ", numbers[2]);
      slot.element = numbers[2];
      slot.key += concat(".", slot.element);
    }
    return slot;
  }
  if (is_binding && (slots.empty() || (!slots[0].is_kernel_argument && slots[0].noun.empty())))
    return {.key = std::string(text), .is_used = false};
  std::string known;
  for (const Slot& slot : slots) known += concat("\n  ", describe(slot));
  fail(ErrorCode::not_found, "there is no slot '", text, "'; the entry point takes",
       known.empty() ? " nothing" : known);
}

std::string describe(const Slot& slot) {
  const std::string type = slot.type ? concat(", of type ", slot.type) : "";
  return concat(slot, ": ", slot.is_array ? "an array, each " : "", usage(slot), type, slot.is_used ? "" : ", unused");
}

}  // namespace spinir::run
