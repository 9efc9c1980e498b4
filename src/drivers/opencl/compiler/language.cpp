#include "drivers/opencl/compiler/language.h"

namespace spinir::clc {
namespace {

using enum spv::Capability;

/// What one ability of a device is called in each list.
struct Ability {
  bool (*is_present)(const pipe::DeviceInfo&);
  std::vector<std::string_view> extensions{};
  std::vector<std::string_view> c_features{};
  std::vector<std::string_view> spirv_extensions{};
  std::vector<spv::Capability> spirv_capabilities{};
};

bool always(const pipe::DeviceInfo&) { return true; }

std::vector<Ability> abilities() {
  return {
      {always,
       {"cl_khr_byte_addressable_store", "cl_khr_global_int32_base_atomics", "cl_khr_global_int32_extended_atomics",
        "cl_khr_local_int32_base_atomics", "cl_khr_local_int32_extended_atomics"},
       {"__opencl_c_int64", "__opencl_c_generic_address_space", "__opencl_c_program_scope_global_variables",
        "__opencl_c_atomic_order_acq_rel", "__opencl_c_atomic_order_seq_cst", "__opencl_c_atomic_scope_device",
        "__opencl_c_atomic_scope_all_devices", "__opencl_c_work_group_collective_functions"},
       {},
       {Addresses, Float16Buffer, GenericPointer, Groups, Int8, Int16, Int64, Kernel, Linkage, UniformDecoration,
        Vector16}},
      {always,
       {"cl_khr_expect_assume", "cl_khr_spirv_linkonce_odr", "cl_khr_spirv_no_integer_wrap_decoration"},
       {},
       {"SPV_KHR_expect_assume", "SPV_KHR_linkonce_odr", "SPV_KHR_no_integer_wrap_decoration"},
       {ExpectAssumeKHR}},
      {always, {"cl_khr_extended_bit_ops"}, {}, {"SPV_KHR_bit_instructions"}, {BitInstructions}},
      {always,
       {"cl_khr_integer_dot_product"},
       {"__opencl_c_integer_dot_product_input_4x8bit", "__opencl_c_integer_dot_product_input_4x8bit_packed"},
       {"SPV_KHR_integer_dot_product"},
       {DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked}},
      {[](const pipe::DeviceInfo& device) { return device.subgroup_size != 0; },
       {"cl_khr_subgroups", "cl_khr_subgroup_extended_types", "cl_khr_subgroup_non_uniform_vote",
        "cl_khr_subgroup_ballot", "cl_khr_subgroup_non_uniform_arithmetic", "cl_khr_subgroup_shuffle",
        "cl_khr_subgroup_shuffle_relative", "cl_khr_subgroup_clustered_reduce", "cl_khr_subgroup_rotate"},
       {"__opencl_c_subgroups"},
       {"SPV_KHR_subgroup_rotate"},
       {SubgroupDispatch, GroupNonUniform, GroupNonUniformVote, GroupNonUniformBallot, GroupNonUniformArithmetic,
        GroupNonUniformShuffle, GroupNonUniformShuffleRelative, GroupNonUniformClustered, GroupNonUniformRotateKHR}},
      {[](const pipe::DeviceInfo& device) { return device.float16; }, {"cl_khr_fp16"}, {}, {}, {Float16}},
      {[](const pipe::DeviceInfo& device) { return device.float64; },
       {"cl_khr_fp64"},
       {"__opencl_c_fp64"},
       {},
       {Float64}},
      {[](const pipe::DeviceInfo& device) { return device.int64_atomics; },
       {"cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"},
       {},
       {},
       {Int64Atomics}},
      {[](const pipe::DeviceInfo& device) { return device.max_image_size != 0; },
       {"cl_khr_3d_image_writes", "cl_khr_depth_images"},
       {"__opencl_c_images", "__opencl_c_3d_image_writes", "__opencl_c_read_write_images"},
       {},
       {ImageBasic, ImageReadWrite, LiteralSampler, Sampled1D, Image1D, SampledBuffer, ImageBuffer}},
  };
}

template <class T>
void extend(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

}  // namespace

Language::Language(const pipe::DeviceInfo& device) : spirv_instruction_sets{"OpenCL.std"}, source_lines(device.checks) {
  for (const Ability& ability : abilities()) {
    if (!ability.is_present(device)) continue;
    extend(extensions, ability.extensions);
    extend(c_features, ability.c_features);
    extend(spirv_extensions, ability.spirv_extensions);
    extend(spirv_capabilities, ability.spirv_capabilities);
  }
}

}  // namespace spinir::clc
