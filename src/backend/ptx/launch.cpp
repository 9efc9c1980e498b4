// The layout of the kernel parameter.
#include <algorithm>
#include <map>

#include "backend/ptx/lowering.h"
#include "nir/builder/formula.h"
#include "nir/lower/derefs.h"
#include "spinir/nir/lower_interface.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

constexpr uint32_t kLargestParameter = 32764;
constexpr uint32_t kDescriptorSize = 16;
constexpr size_t kLongestName = 200;
constexpr unsigned kLongestSum = 16;

// The prefix keeps a name apart from PTX's words and from our own symbols.
std::string symbol_for(std::string_view name) {
  std::string symbol = "k_";
  for (const char c : name.substr(0, kLongestName)) {
    const bool is_plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    symbol += is_plain ? c : '_';
  }
  return symbol;
}

BindingPoint binding_of(const Variable& variable) {
  return {variable.decorations.get(Field::descriptor_set).value_or(0),
          variable.decorations.get(Field::binding).value_or(0)};
}

class LaunchLowering {
 public:
  explicit LaunchLowering(Shader& shader)
      : shader_(shader), kernel_(*shader.entry_point().function), bindings_(shader.memory()) {}

  Launch run() {
    launch_.symbol = symbol_for(shader_.entry_point().name);
    launch_.workgroup_size = shader_.entry_point().workgroup_size();
    survey_variables();
    for (const Param& param : kernel_.params) add_argument(param);
    for_each_instr(shader_, [&](Instr& instr) { mark_if_unchanging(instr); });
    rewrite(shader_, [&](Builder& b, Instr& instr) -> Def* { return lower(b, instr); });
    return std::move(launch_);
  }

 private:
  struct Binding {
    uint32_t count = 0;
    bool is_unsized = false;
    std::optional<uint32_t> offset;
  };

  Slot allocate(uint64_t size, uint32_t alignment) {
    const uint64_t offset = align_up(launch_.parameter_size, std::min(alignment, kWidestAccess));
    if (offset + size > kLargestParameter)
      fail(ErrorCode::limit, "the arguments and descriptors take more bytes than the limit of ", kLargestParameter);
    launch_.parameter_size = offset + size;
    return {static_cast<uint32_t>(offset), static_cast<uint32_t>(size)};
  }

  // The push constants come first, so their loads need no change.
  void survey_variables() {
    uint32_t push_size = 0;
    for (const Variable* variable : shader_.variables) {
      if (variable->mode == Mode::push_const) push_size = std::max(push_size, variable->type->size);
      if (variable->mode != Mode::ubo && variable->mode != Mode::ssbo) continue;
      uint64_t count = 1;
      for (const Type* type = variable->type; type->is(TypeKind::array); type = type->element)
        count = std::min<uint64_t>(count * type->length.value, kLargestParameter);
      Binding& binding = bindings_[binding_of(*variable)];
      binding.count = std::max<uint32_t>(binding.count, count);
      binding.is_unsized |= count == 0;
    }
    launch_.push_constants = allocate(push_size, kWidestAccess);
  }

  void add_argument(const Param& param) {
    const Type* type = param.type;
    const auto add = [&](ArgumentKind kind, uint32_t size, uint32_t alignment) {
      launch_.arguments.push_back({kind, allocate(size, alignment)});
    };
    if (type->is_scalar_or_vector()) return add(ArgumentKind::value, type->size, type->align);
    if (!type->is(TypeKind::pointer) || type->mode == Mode::uniform) refuse("images and samplers as arguments");
    if (type->mode == Mode::shared) return add(ArgumentKind::local, sizeof(uint32_t), sizeof(uint32_t));
    if (type->mode != Mode::function_temp) return add(ArgumentKind::buffer, sizeof(uint64_t), sizeof(uint64_t));
    if (!type->element) refuse("an argument that is passed by value and has no type");
    add(ArgumentKind::value, type->element->size, kWidestAccess);
  }

  // Nothing writes the memory of an argument that is both `restrict` and only read.
  void mark_if_unchanging(Instr& load) const {
    if (load.op != Op::load_global) return;
    const Def* base = load.src(0);
    for (unsigned i = 0; i < kLongestSum && base->op == Op::iadd; ++i) base = base->src(0);
    const auto* input = base->try_as<LoadKernelInput>();
    if (!input || launch_.arguments[input->param_idx()].kind != ArgumentKind::buffer) return;
    const Access promised = kernel_.params[input->param_idx()].decorations.access;
    if (has(promised, Access::readonly) && has(promised, Access::restrict))
      *load.find(Index::access) |= static_cast<uint32_t>(Access::readonly | Access::restrict);
  }

  static Def* read(Builder& b, Shape shape, Def* offset, uint32_t align) {
    return b.load_push_constant(shape, offset, {.access = Access::can_reorder, .align = align});
  }

  Def* read_grid_value(Builder& b, Slot& slot, Shape stored, unsigned bits) {
    const uint32_t step = stored.bits / 8;
    if (slot.size == 0) slot = allocate(uint64_t{step} * stored.components, step);
    return b.u2u(read(b, stored, b.imm32(slot.offset), step), bits);
  }

  Def* read_value_argument(Builder& b, const LoadParam& load) {
    if (&b.function() != &kernel_ || load.shape.is_pointer()) return nullptr;
    const uint32_t offset = launch_.arguments[load.param_idx()].slot.offset;
    const uint32_t align = align_after(kWidestAccess, offset);
    if (load.bit_size() != 1) return read(b, load.shape, b.imm32(offset), align);
    return Var(ine(Var(b, read(b, {8, load.num_components()}, b.imm32(offset), align)), 0)).def();
  }

  Def* read_input(Builder& b, const LoadKernelInput& load) {
    const Argument& argument = launch_.arguments[load.param_idx()];
    if (argument.kind == ArgumentKind::local) return nullptr;
    Def* offset = b.iadd(load.offset(), b.imm32(argument.slot.offset));
    return read(b, load.shape, offset, std::min(load.align(), kWidestAccess));
  }

  // A buffer's index is the offset of its descriptor.
  Def* find_descriptor(Builder& b, const VulkanResourceIndex& index) {
    Binding& binding = bindings_[{index.desc_set(), index.binding()}];
    if (binding.is_unsized || binding.count == 0) refuse("arrays of buffers without a length");
    if (!binding.offset) {
      binding.offset = allocate(uint64_t{binding.count} * kDescriptorSize, kDescriptorSize).offset;
      for (uint32_t i = 0; i < binding.count; ++i) {
        const Slot slot{*binding.offset + i * kDescriptorSize, kDescriptorSize};
        launch_.descriptors.push_back({index.desc_set(), index.binding(), i, slot});
      }
    }
    return Var(iadd(imul(umin(Var(b, index.element()), binding.count - 1), kDescriptorSize), *binding.offset)).def();
  }

  Def* workgroup_id(Builder& b, unsigned bits) {
    Def* base = read_grid_value(b, launch_.base_group, {32, 3}, 32);
    return b.u2u(b.iadd(b.load_workgroup_id(), base), bits);
  }

  Def* enqueued_size(Builder& b, unsigned bits) {
    if (launch_.workgroup_size) return b.u2u(b.load_workgroup_size(), bits);
    return read_grid_value(b, launch_.enqueued_size, {32, 3}, bits);
  }

  Def* enqueued_subgroups(Builder& b, unsigned bits) {
    const Var size(b, enqueued_size(b, 32));
    return b.u2u(Var(udiv(iadd(imul(imul(size[0], size[1]), size[2]), kWarpSize - 1), kWarpSize)).def(), bits);
  }

  // To a kernel, the last subgroup of a workgroup may be smaller.
  static Def* kernel_subgroup_size(Builder& b, unsigned bits) {
    const Var size(b, b.load_workgroup_size());
    const Var id(b, b.load_subgroup_id());
    return b.u2u(Var(umin(isub(imul(imul(size[0], size[1]), size[2]), imul(id, kWarpSize)), kWarpSize)).def(), bits);
  }

  Def* lower(Builder& b, const Instr& instr) {
    const unsigned bits = instr.bit_size();
    switch (instr.op) {
      case Op::load_param: return read_value_argument(b, instr.as<LoadParam>());
      case Op::load_kernel_input: return read_input(b, instr.as<LoadKernelInput>());
      case Op::vulkan_resource_index: return find_descriptor(b, instr.as<VulkanResourceIndex>());
      case Op::load_vulkan_descriptor: return read(b, 64, instr.src(0), sizeof(uint64_t));
      case Op::get_ssbo_size:
      case Op::get_ubo_size: return read(b, 32, b.iadd(instr.src(0), b.imm32(sizeof(uint64_t))), sizeof(uint32_t));
      case Op::load_global_offset: return read_grid_value(b, launch_.global_offset, {64, 3}, bits);
      case Op::load_global_size: return read_grid_value(b, launch_.global_size, {64, 3}, bits);
      case Op::load_num_workgroups: return read_grid_value(b, launch_.group_count, {32, 3}, bits);
      case Op::load_work_dim: return read_grid_value(b, launch_.work_dim, 32, bits);
      case Op::load_workgroup_id: return workgroup_id(b, bits);
      case Op::load_enqueued_workgroup_size: return enqueued_size(b, bits);
      case Op::load_num_enqueued_subgroups: return enqueued_subgroups(b, bits);
      case Op::load_device_index: return b.imm(instr.shape, 0);
      case Op::load_subgroup_size:
        return shader_.environment == Environment::opencl ? kernel_subgroup_size(b, bits) : nullptr;
      default: return nullptr;
    }
  }

  Shader& shader_;
  const Function& kernel_;
  std::pmr::map<BindingPoint, Binding> bindings_;
  Launch launch_;
};

}  // namespace

Launch lower_launch(Shader& shader) { return LaunchLowering(shader).run(); }

}  // namespace spinir::backend::ptx
