#pragma once

#include <string_view>
#include <vector>

#include "pipe/device.h"
#include "spirv/grammar.h"

namespace spinir::clc {

/// What programs may use on one device. The driver's queries report these lists, and the compiler defines their macros.
struct Language {
  explicit Language(const pipe::DeviceInfo& device);

  std::vector<std::string_view> extensions;  ///< The driver adds those that concern the API alone.
  std::vector<std::string_view> c_features;  ///< Of OpenCL C 3.0, such as `__opencl_c_fp64`.
  std::vector<std::string_view> spirv_extensions;
  std::vector<std::string_view> spirv_instruction_sets;
  std::vector<spv::Capability> spirv_capabilities;
  bool source_lines = false;  ///< Whether the device reports places in the source, so that every build keeps them.
};

}  // namespace spinir::clc
