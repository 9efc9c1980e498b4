// What the host supplies to a launch.
#include "backend/ptx/parameters.h"
#include "backend/ptx/program_variables.h"
#include "nir/builder/formula.h"
#include "nir/lower/derefs.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

constexpr unsigned kLongestSum = 16;

bool is_into_one_buffer(const Def* deref) {
  for (unsigned i = 0; i < kLongestSum && deref->is_deref() && deref->num_srcs != 0; ++i) deref = deref->src(0);
  return deref->op == Op::deref_var;
}

class LaunchLowering {
 public:
  LaunchLowering(Shader& shader, Parameters& parameters)
      : shader_(shader), kernel_(*shader.entry_point().function), parameters_(parameters), launch_(parameters.launch) {}

  void run() {
    for_each_instr(shader_, [&](Instr& instr) { mark_if_unchanging(instr); });
    rewrite(shader_, [&](Builder& b, Instr& instr) -> Def* { return lower(b, instr); });
  }

 private:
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

  Def* read_grid_value(Builder& b, Slot& slot, Shape stored, unsigned bits) {
    return b.u2u(parameters_.read(b, slot, stored), bits);
  }

  Def* read_value_argument(Builder& b, const LoadParam& load) {
    if (&b.function() != &kernel_ || load.shape.is_pointer()) return nullptr;
    const uint32_t offset = launch_.arguments[load.param_idx()].slot.offset;
    const uint32_t align = align_after(kWidestAccess, offset);
    if (load.bit_size() != 1) return Parameters::read(b, load.shape, b.imm32(offset), align);
    return Var(ine(Var(b, Parameters::read(b, {8, load.num_components()}, b.imm32(offset), align)), 0)).def();
  }

  Def* read_input(Builder& b, const LoadKernelInput& load) {
    const Argument& argument = launch_.arguments[load.param_idx()];
    if (argument.kind == ArgumentKind::local) return nullptr;
    Def* offset = b.iadd(load.offset(), b.imm32(argument.slot.offset));
    return Parameters::read(b, load.shape, offset, std::min(load.align(), kWidestAccess));
  }

  // A buffer's index is the offset of its descriptor.
  Def* find_descriptor(Builder& b, const VulkanResourceIndex& index) {
    return parameters_.find(b, {index.desc_set(), index.binding()}, DescriptorKind::buffer, index.element());
  }

  Def* find_variable(Builder& b, const Variable& variable) {
    if (!is_placed(variable)) return nullptr;
    Def* block = parameters_.read(b, launch_.variables, 64);
    return b.iadd(block, b.imm(64, *variable.decorations.get(Field::driver_location)));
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
      case Op::load_vulkan_descriptor: return parameters_.read_descriptor(b, instr.shape, instr.src(0));
      case Op::get_ssbo_size:
      case Op::get_ubo_size: return parameters_.read_descriptor(b, 32, instr.src(0), offsetof(BufferDescriptor, size));
      case Op::load_variable_address: return find_variable(b, *instr.as<LoadVariableAddress>().variable());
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
  Parameters& parameters_;
  Launch& launch_;
};

}  // namespace

uint32_t drop_workgroup_size(Shader& shader) {
  EntryPoint& entry = shader.entry_point();
  const auto size = entry.workgroup_size();
  std::erase_if(entry.modes, [](const ModeSetting& set) { return set.mode == ExecutionMode::local_size; });
  return size ? (*size)[0] * (*size)[1] * (*size)[2] : 0;
}

AddressFormat buffer_format(const Shader& shader, const Options& options) {
  if (options.robust_buffers) return AddressFormat::bounded_global64;
  bool needs_size = false;
  for_each_instr(shader, [&](const Instr& instr) {
    needs_size |= instr.op == Op::deref_buffer_array_length && !is_into_one_buffer(instr.src(0));
  });
  return needs_size ? AddressFormat::global64_offset32 : AddressFormat::global64;
}

void lower_launch(Shader& shader, Parameters& parameters) { LaunchLowering(shader, parameters).run(); }

}  // namespace spinir::backend::ptx
