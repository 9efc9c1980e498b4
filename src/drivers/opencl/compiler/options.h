#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace spinir::clc {

/// The call that was given the options: clBuildProgram, clCompileProgram or clLinkProgram.
enum class Step : uint8_t { build, compile, link };

/// Sections 5.8.6 and 5.8.7 of the OpenCL specification.
struct Options {
  /// Throws an Error that names an option which the step does not take.
  static Options parse(std::string_view text, Step step);

  std::vector<std::string> front_end;  ///< What only clang needs to know, as its arguments.
  unsigned c_version = 120;
  bool argument_info = false;
  bool debug_info = false;
  bool optimize = true;
  bool uniform_work_groups = false;
  bool denorms_are_zero = false;
  bool no_signed_zeros = false;
  bool finite_math = false;
  bool unsafe_math = false;
  bool create_library = false;
  bool enable_link_options = false;
};

}  // namespace spinir::clc
