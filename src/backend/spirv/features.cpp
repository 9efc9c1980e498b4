#include "backend/spirv/features.h"

#include <algorithm>
#include <bitset>

namespace spinir::backend::spirv {
namespace {

using nir::BaseType;
using spv::StorageClass;

constexpr uint32_t kNoVersion = UINT32_MAX;

bool is_vendors(std::string_view name) { return name.ends_with("NV") || name.starts_with("SPV_NV"); }

std::string version_text(uint32_t version) { return concat("SPIR-V 1.", version >> 8 & 0xff); }

// What the storage capabilities of SPV_KHR_16bit_storage and SPV_KHR_8bit_storage allow on narrow values.
bool only_moves(spv::Op op) {
  using enum spv::Op;
  return op == Load || op == Store || op == CopyObject || op == FConvert || op == SConvert || op == UConvert;
}

bool has_decoration(const Inst& type, spv::Decoration decoration) {
  for (const Inst* note = type.notes; note; note = note->next) {
    if (note->is(spv::Op::Decorate) && note->operands()[1] == decoration) return true;
  }
  return false;
}

// The capability that lets the memory behind a pointer type hold narrow scalars, if there is one.
std::optional<Capability> storage_capability(const Inst& pointer, bool is_8bit) {
  const Inst* pointee = pointer.arg(1);
  while (pointee->is(spv::Op::TypeArray) || pointee->is(spv::Op::TypeRuntimeArray)) pointee = pointee->arg(0);
  switch (static_cast<StorageClass>(pointer.literal(0))) {
    case StorageClass::StorageBuffer:
    case StorageClass::PhysicalStorageBuffer:
    case StorageClass::ShaderRecordBufferKHR:
      return is_8bit ? Capability::StorageBuffer8BitAccess : Capability::StorageBuffer16BitAccess;
    case StorageClass::Uniform:
      if (is_8bit) return Capability::UniformAndStorageBuffer8BitAccess;
      return has_decoration(*pointee, spv::Decoration::BufferBlock) ? Capability::StorageBuffer16BitAccess
                                                                    : Capability::UniformAndStorageBuffer16BitAccess;
    case StorageClass::PushConstant:
      return is_8bit ? Capability::StoragePushConstant8 : Capability::StoragePushConstant16;
    case StorageClass::Input:
    case StorageClass::Output: return is_8bit ? std::nullopt : std::optional(Capability::StorageInputOutput16);
    case StorageClass::Workgroup:
      if (!has_decoration(*pointee, spv::Decoration::Block)) return std::nullopt;
      return is_8bit ? Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR
                     : Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR;
    default: return std::nullopt;
  }
}

// The type of the pointer through which `inst` brings memory into the module, or null.
const Inst* memory_of(const Inst& inst) {
  const bool is_physical = inst.is(spv::Op::TypePointer) && inst.operands()[0] == StorageClass::PhysicalStorageBuffer;
  return is_physical ? &inst : inst.is(spv::Op::Variable) ? inst.type : nullptr;
}

Narrow narrow_values_in(const Inst& inst) {
  Narrow found = inst.type ? inst.narrow : Narrow::none;
  for (const Operand operand : inst.operands()) {
    if (operand.is_id() && operand.id()->type) found |= operand.id()->narrow;
  }
  return found;
}

template <class Visit>
void for_each_live(const Writer& writer, const Visit& visit) {
  for (const Section* section : {&writer.declarations, &writer.code}) {
    for (Inst* inst = section->first; inst; inst = inst->next) {
      if (inst->live) visit(*inst);
    }
  }
}

}  // namespace

bool Features::is_available(Capability capability) const {
  if (capability == Capability::Shader) return true;
  if (capability == Capability::Kernel || (target_.exhaustive && !is_listed(capability))) return false;
  const spv::Requirements needs = requirements_of(capability);
  return target_.version >= needs.version || needs.version == kNoVersion || !needs.extensions.empty();
}

bool Features::has_extension(std::string_view extension) const {
  return std::ranges::find(extensions_, extension) != extensions_.end();
}

void Features::add_any_extension(std::span<const char* const> extensions) {
  if (std::ranges::any_of(extensions, [&](const char* name) { return has_extension(name); })) return;
  const auto rank = [&](std::string_view name) {
    return (is_listed(name) ? 4 : 0) + (name.starts_with("SPV_KHR") ? 2 : 0) + (is_vendors(name) ? 0 : 1);
  };
  extensions_.emplace_back(*std::ranges::max_element(extensions, {}, rank));
}

void Features::declare(Capability capability) {
  declared_.push_back(capability);
  implied_.insert_with_implied(capability);
  const spv::Requirements needs = requirements_of(capability);
  if (target_.version < needs.version && !needs.extensions.empty()) add_any_extension(needs.extensions);
}

void Features::require_any(std::span<const Capability> capabilities, std::string_view user) {
  if (std::ranges::any_of(capabilities, [&](Capability one) { return is_declared(one); })) return;
  const auto rank = [&](Capability one) {
    if (one == Capability::Kernel) return 0;
    return 1 + (is_available(one) ? 4 : 0) + (is_listed(one) ? 2 : 0) + (is_vendors(name_of(one)) ? 0 : 1);
  };
  const Capability best =
      capabilities.size() == 1 ? capabilities[0] : *std::ranges::max_element(capabilities, {}, rank);
  if (is_available(best)) return declare(best);
  if (best == Capability::Kernel || (target_.exhaustive && !is_listed(best)))
    refuse(user, " needs the capability ", best, ", which the target lacks");
  refuse(user, " needs ", version_text(requirements_of(best).version), ", but the target is ",
         version_text(target_.version));
}

void Features::require_extension(std::string_view extension, std::string_view user) {
  if (has_extension(extension)) return;
  if (target_.exhaustive && !is_listed(extension))
    refuse(user, " needs the extension ", extension, ", which the target lacks");
  extensions_.push_back(extension);
}

bool Features::is_met(const spv::Requirements& needs) const {
  return target_.version >= needs.version && (needs.capabilities.empty() || is_declared(needs.capabilities[0]));
}

void Features::meet(const spv::Requirements& needs, std::string_view user) {
  if (!needs.capabilities.empty()) require_any(needs.capabilities, user);
  if (target_.version >= needs.version) return;
  const auto brings_extension = [&](Capability one) {
    return is_declared(one) && !requirements_of(one).extensions.empty();
  };
  if (!needs.extensions.empty()) {
    const auto is_at_hand = [&](const char* name) { return has_extension(name) || is_listed(name); };
    const bool comes_with_capability = !needs.capabilities.empty() && needs.capabilities[0] != Capability::Shader;
    if (!comes_with_capability && std::ranges::none_of(needs.extensions, is_at_hand))
      require_extension(needs.extensions[0], user);
    add_any_extension(needs.extensions);
  } else if (needs.version != kNoVersion && std::ranges::none_of(needs.capabilities, brings_extension)) {
    refuse(user, " needs ", version_text(needs.version), ", but the target is ", version_text(target_.version));
  }
}

void Features::require_for_type(const Inst& type) {
  if (type.components > 4) refuse("Vulkan has no vectors of ", type.components, " components");
  if (type.base == BaseType::int64 || type.base == BaseType::uint64) require(Capability::Int64, "a 64-bit integer");
  if (type.base == BaseType::float64) require(Capability::Float64, "a 64-bit float");
  if (type.base == BaseType::bfloat16) require(Capability::BFloat16TypeKHR, "bfloat16");
  if (type.base == BaseType::e4m3fn || type.base == BaseType::e5m2) require(Capability::Float8EXT, "an 8-bit float");
}

void Features::require_for_narrow_types(const Writer& writer) {
  Narrow present = Narrow::none;
  Narrow stored = Narrow::none;
  Narrow computed = Narrow::none;
  for_each_live(writer, [&](const Inst& inst) {
    present |= inst.narrow;
    if (!only_moves(inst.op)) computed |= narrow_values_in(inst);
    // spirv-val counts the cast of a pointer as a use of what it points to.
    if (inst.is(spv::Op::Bitcast) && inst.type->is(spv::Op::TypePointer)) computed |= inst.type->arg(1)->narrow;
    const Inst* memory = memory_of(inst);
    for (const Narrow kind : {Narrow::int8, Narrow::int16, Narrow::float16}) {
      if (!memory || !has(memory->arg(1)->narrow, kind)) continue;
      const auto capability = storage_capability(*memory, kind == Narrow::int8);
      if (capability) suggest(*capability);
      (capability && is_declared(*capability) ? stored : computed) |= kind;
    }
  });
  // Through an untyped pointer, narrow scalars can be moved without any variable that holds them.
  const auto is_only_stored = [&](Narrow kind, Capability storage) {
    if (has(computed, kind)) return false;
    if (!has(stored, kind) && is_listed(storage)) suggest(storage);
    return has(stored, kind) || is_declared(storage);
  };
  if (has(present, Narrow::int8) && !is_only_stored(Narrow::int8, Capability::StorageBuffer8BitAccess))
    require(Capability::Int8, "8-bit integer arithmetic");
  if (has(present, Narrow::int16) && !is_only_stored(Narrow::int16, Capability::StorageBuffer16BitAccess))
    require(Capability::Int16, "16-bit integer arithmetic");
  if (has(present, Narrow::float16) && !is_only_stored(Narrow::float16, Capability::StorageBuffer16BitAccess))
    require(Capability::Float16, "16-bit float arithmetic");
}

void Features::require_for_code(Writer& writer) {
  std::bitset<spv::kOpcodeBound> seen;
  Narrow narrow = Narrow::none;
  for_each_live(writer, [&](Inst& inst) {
    narrow |= inst.narrow;
    if (!inst.type && inst.components != 0) require_for_type(inst);
    // The descriptors of a heap are non-uniform unless a module says otherwise.
    if (has(inst.traits, Trait::non_uniform) && is_declared(Capability::DescriptorHeapEXT) &&
        !is_listed(Capability::ShaderNonUniform))
      inst.traits &= ~Trait::non_uniform;
    if (has(inst.traits, Trait::non_uniform)) use(spv::Decoration::NonUniform);
    if (seen[static_cast<size_t>(inst.op)]) return;
    seen[static_cast<size_t>(inst.op)] = true;
    use(inst.op);
  });
  if (narrow != Narrow::none) require_for_narrow_types(writer);
}

void Features::write(Writer& writer) const {
  spv::CapabilitySet needless;
  for (const Capability capability : declared_) {
    for (const Capability implied : requirements_of(capability).capabilities) needless.insert_with_implied(implied);
  }
  for (const Capability capability : declared_) {
    if (!needless.contains(capability))
      writer.requirements.append(writer.keep(writer.create(spv::Op::Capability, {capability})));
  }
  for (const std::string_view extension : extensions_) {
    Vector<Operand> text(&arena_);
    Writer::append_text(text, extension);
    writer.requirements.append(writer.keep(writer.create(spv::Op::Extension, text)));
  }
}

}  // namespace spinir::backend::spirv
