// The answers of clGetDeviceInfo, by topic.

#include <algorithm>
#include <cstdio>

#include "drivers/opencl/device.h"
#include "spirv/module.h"

namespace spinir::opencl {
namespace {

using Answers = std::vector<Answer>;

// Of cl_khr_spirv_queries, which is newer than the headers.
constexpr cl_device_info kSpirvInstructionSets = 0x12B9;
constexpr cl_device_info kSpirvExtensions = 0x12BA;
constexpr cl_device_info kSpirvCapabilities = 0x12BB;

/// The values of a bit field are integers of several types in the headers.
constexpr cl_bitfield bits(cl_bitfield value, bool present = true) { return present ? value : 0; }

std::string_view vendor_of(const pipe::DeviceInfo& info) {
  constexpr std::array<std::pair<uint32_t, std::string_view>, 6> kVendors = {{{0x1002, "Advanced Micro Devices, Inc."},
                                                                              {0x1010, "Imagination Technologies"},
                                                                              {0x10de, "NVIDIA Corporation"},
                                                                              {0x13b5, "ARM"},
                                                                              {0x5143, "Qualcomm"},
                                                                              {0x8086, "Intel Corporation"}}};
  for (const auto& [id, name] : kVendors) {
    if (id == info.vendor_id) return name;
  }
  return kVendor;
}

Answers identity(const Device& device) {
  const pipe::DeviceInfo& info = device.info;
  Answers answers = {
      {CL_DEVICE_TYPE, device.type()},
      // Libraries look up their tuning by the name, so only the second way to a card changes it.
      {CL_DEVICE_NAME, info.driver == "vulkan" ? info.name + " on Vulkan" : info.name},
      {CL_DEVICE_VENDOR, vendor_of(info)},
      {CL_DEVICE_VENDOR_ID, info.vendor_id},
      {CL_DRIVER_VERSION, SPINIR_VERSION},
      {CL_DEVICE_PROFILE, kProfile},
      {CL_DEVICE_VERSION, kVersion},
      {CL_DEVICE_NUMERIC_VERSION, cl_version{CL_MAKE_VERSION(3, 0, 0)}},
      {CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, "v0000-01-01-00"},
      {CL_DEVICE_EXTENSIONS, joined(device.extensions, " ")},
      {CL_DEVICE_EXTENSIONS_WITH_VERSION, with_versions(device.extensions)},
      {CL_DEVICE_AVAILABLE, true},
      {CL_DEVICE_REFERENCE_COUNT, 1U},
  };
  cl_device_pci_bus_info_khr place{};
  if (!info.pci_address.empty()) {
    // NOLINTNEXTLINE(cert-err34-c): the text is the device's own.
    std::sscanf(info.pci_address.c_str(), "%x:%x:%x.%x", &place.pci_domain, &place.pci_bus, &place.pci_device,
                &place.pci_function);
    answers.emplace_back(CL_DEVICE_PCI_BUS_INFO_KHR, place);
  }
  return answers;
}

Answers execution(const Device& device) {
  const pipe::DeviceInfo& info = device.info;
  const auto& [width, height, depth] = info.max_workgroup_size;
  const bool has_subgroups = device.has_feature("__opencl_c_subgroups");
  return {
      {CL_DEVICE_MAX_COMPUTE_UNITS, info.compute_units},
      {CL_DEVICE_MAX_CLOCK_FREQUENCY, info.clock_mhz},
      {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 3U},
      {CL_DEVICE_MAX_WORK_ITEM_SIZES, std::array<size_t, 3>{width, height, depth}},
      {CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t{info.max_invocations}},
      {CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t{info.subgroup_size}},
      {CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, true},
      {CL_DEVICE_MAX_NUM_SUB_GROUPS, has_subgroups ? info.max_invocations / info.subgroup_size : 0U},
      {CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, device.has_extension("cl_khr_subgroups")},
      {CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT,
       device.has_feature("__opencl_c_work_group_collective_functions")},
      {CL_DEVICE_EXECUTION_CAPABILITIES, bits(CL_EXEC_KERNEL)},
      {CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, bits(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)},
      {CL_DEVICE_PROFILING_TIMER_RESOLUTION, size_t{1}},
      {CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, true},
      {CL_DEVICE_MAX_PARAMETER_SIZE, size_t{2048}},
      {CL_DEVICE_PRINTF_BUFFER_SIZE, size_t{1} << 20},
  };
}

Answers memory(const Device& device) {
  const pipe::DeviceInfo& info = device.info;
  const size_t variables = device.has_feature("__opencl_c_program_scope_global_variables") ? 64 << 20 : 0;
  return {
      {CL_DEVICE_ADDRESS_BITS, 64U},
      {CL_DEVICE_ENDIAN_LITTLE, true},
      {CL_DEVICE_GLOBAL_MEM_SIZE, info.memory_size},
      {CL_DEVICE_MAX_MEM_ALLOC_SIZE, info.max_buffer_size},
      {CL_DEVICE_MEM_BASE_ADDR_ALIGN, kBaseAlignment * 8},
      {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, kBaseAlignment},
      {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, cl_uint{CL_NONE}},
      {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, device.type() == CL_DEVICE_TYPE_CPU ? 64U : 128U},
      {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cl_ulong{0}},
      {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, std::min<cl_ulong>(info.max_buffer_size, 4 << 20)},
      {CL_DEVICE_MAX_CONSTANT_ARGS, 64U},
      {CL_DEVICE_LOCAL_MEM_TYPE, cl_uint{CL_LOCAL}},
      {CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong{info.max_shared_size}},
      {CL_DEVICE_ERROR_CORRECTION_SUPPORT, false},
      {CL_DEVICE_HOST_UNIFIED_MEMORY, info.kind != pipe::DeviceKind::discrete_gpu},
      {CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, variables},
      {CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, variables},
      {CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, device.has_feature("__opencl_c_generic_address_space")},
      {CL_DEVICE_SVM_CAPABILITIES, bits(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, info.shared_virtual_memory)},
  };
}

Answers atomics(const Device& device) {
  const auto optional = [&](cl_bitfield value, std::string_view feature) {
    return bits(value, device.has_feature(concat("__opencl_c_atomic_", feature)));
  };
  const cl_bitfield both = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
                           optional(CL_DEVICE_ATOMIC_ORDER_ACQ_REL, "order_acq_rel") |
                           optional(CL_DEVICE_ATOMIC_ORDER_SEQ_CST, "order_seq_cst") |
                           optional(CL_DEVICE_ATOMIC_SCOPE_DEVICE, "scope_device") |
                           optional(CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES, "scope_all_devices");
  return {
      {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, both},
      {CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, both | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM},
      {CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, 0U},
      {CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, 0U},
      {CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, 0U},
  };
}

Answers arithmetic(const Device& device) {
  const bool halves = device.has_extension("cl_khr_fp16");
  const bool doubles = device.has_extension("cl_khr_fp64");
  constexpr cl_bitfield kLeast = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
  constexpr cl_bitfield kWhole = kLeast | CL_FP_DENORM | CL_FP_FMA | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
  // Vulkan promises no denormals.
  const cl_bitfield usual = device.info.driver == "vulkan" ? kLeast | CL_FP_FMA : kWhole;
  Answers answers = {
      {CL_DEVICE_HALF_FP_CONFIG, bits(usual, halves)},
      {CL_DEVICE_SINGLE_FP_CONFIG, usual | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT},
      {CL_DEVICE_DOUBLE_FP_CONFIG, bits(kWhole & ~bits(CL_FP_DENORM, device.info.flushes_doubles), doubles)},
  };
  if (device.has_extension("cl_khr_integer_dot_product")) {
    const cl_device_integer_dot_product_acceleration_properties_khr unaccelerated{};
    answers.insert(
        answers.end(),
        {{CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR,
          bits(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR)},
         {CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR, unaccelerated},
         {CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR, unaccelerated}});
  }
  const auto width = [&](cl_device_info preferred, cl_device_info native, bool exists = true) {
    answers.insert(answers.end(), {{preferred, exists ? 1U : 0U}, {native, exists ? 1U : 0U}});
  };
  width(CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR);
  width(CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT);
  width(CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, CL_DEVICE_NATIVE_VECTOR_WIDTH_INT);
  width(CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG);
  width(CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, halves);
  width(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
  width(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, doubles);
  return answers;
}

Answers images(const Device& device) {
  const pipe::DeviceInfo& info = device.info;
  const auto count = [&](cl_uint value) { return device.has_images() ? value : 0; };
  return {
      {CL_DEVICE_IMAGE_SUPPORT, device.has_images()},
      {CL_DEVICE_MAX_READ_IMAGE_ARGS, count(128)},
      {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, count(64)},
      {CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, device.has_feature("__opencl_c_read_write_images") ? 64U : 0U},
      {CL_DEVICE_MAX_SAMPLERS, count(16)},
      {CL_DEVICE_IMAGE2D_MAX_WIDTH, size_t{info.max_image_size}},
      {CL_DEVICE_IMAGE2D_MAX_HEIGHT, size_t{info.max_image_size}},
      {CL_DEVICE_IMAGE3D_MAX_WIDTH, size_t{count(info.max_image_size_3d)}},
      {CL_DEVICE_IMAGE3D_MAX_HEIGHT, size_t{count(info.max_image_size_3d)}},
      {CL_DEVICE_IMAGE3D_MAX_DEPTH, size_t{count(info.max_image_size_3d)}},
      {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, size_t{count(info.max_buffer_texels)}},
      {CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, size_t{count(info.max_image_layers)}},
      {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, 0U},
      {CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, 0U},
  };
}

/// The names are literals, so each ends in a zero.
std::vector<const char*> c_strings(std::span<const std::string_view> names) {
  std::vector<const char*> strings;
  for (const std::string_view& name : names) strings.push_back(name.data());
  return strings;
}

Answers languages(const Device& device) {
  const clc::Language& language = device.language;
  std::vector<cl_name_version> features;
  for (const std::string_view name : language.c_features)
    features.push_back(name_version(name, CL_MAKE_VERSION(3, 0, 0)));
  std::string il_text;
  std::vector<cl_name_version> ils;
  for (unsigned minor = 0; minor <= (spv::kLatestVersion >> 8 & 0xff); ++minor) {
    il_text += concat(minor == 0 ? "" : " ", "SPIR-V_1.", minor);
    ils.push_back(name_version("SPIR-V", CL_MAKE_VERSION(1, minor, 0)));
  }
  const auto c = [](unsigned major, unsigned minor) {
    return name_version("OpenCL C", CL_MAKE_VERSION(major, minor, 0));
  };
  return {
      {CL_DEVICE_COMPILER_AVAILABLE, true},
      {CL_DEVICE_LINKER_AVAILABLE, true},
      {CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 spinir"},
      {CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR, cl_version{CL_MAKE_VERSION(1, 2, 0)}},
      {CL_DEVICE_OPENCL_C_ALL_VERSIONS, std::vector{c(1, 0), c(1, 1), c(1, 2), c(3, 0)}},
      {CL_DEVICE_OPENCL_C_FEATURES, features},
      {CL_DEVICE_IL_VERSION, il_text},
      {CL_DEVICE_ILS_WITH_VERSION, ils},
      {kSpirvInstructionSets, c_strings(language.spirv_instruction_sets)},
      {kSpirvExtensions, c_strings(language.spirv_extensions)},
      {kSpirvCapabilities, language.spirv_capabilities},
  };
}

/// Built-in kernels, sub-devices, pipes and queues on the device.
Answers absent_features(const Device& /*device*/) {
  constexpr std::span<const std::byte> kNothing;
  return {
      {CL_DEVICE_BUILT_IN_KERNELS, ""},
      {CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, kNothing},
      {CL_DEVICE_PARENT_DEVICE, cl_device_id{}},
      {CL_DEVICE_PARTITION_MAX_SUB_DEVICES, 0U},
      {CL_DEVICE_PARTITION_PROPERTIES, cl_device_partition_property{}},
      {CL_DEVICE_PARTITION_AFFINITY_DOMAIN, bits(0)},
      {CL_DEVICE_PARTITION_TYPE, kNothing},
      {CL_DEVICE_PIPE_SUPPORT, false},
      {CL_DEVICE_MAX_PIPE_ARGS, 0U},
      {CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, 0U},
      {CL_DEVICE_PIPE_MAX_PACKET_SIZE, 0U},
      {CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, bits(0)},
      {CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, bits(0)},
      {CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, 0U},
      {CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, 0U},
      {CL_DEVICE_MAX_ON_DEVICE_QUEUES, 0U},
      {CL_DEVICE_MAX_ON_DEVICE_EVENTS, 0U},
  };
}

}  // namespace

std::vector<cl_name_version> with_versions(std::span<const std::string_view> extensions) {
  std::vector<cl_name_version> versions;
  for (const std::string_view name : extensions)
    versions.push_back(name_version(name, CL_MAKE_VERSION(name == "cl_khr_integer_dot_product" ? 2 : 1, 0, 0)));
  return versions;
}

std::vector<Answer> describe(const Device& device, cl_platform_id platform) {
  Answers answers = {{CL_DEVICE_PLATFORM, platform}};
  for (const auto topic : {identity, execution, memory, atomics, arithmetic, images, languages, absent_features})
    std::ranges::move(topic(device), std::back_inserter(answers));
  return answers;
}

}  // namespace spinir::opencl
