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
  /// Double quotes and backslashes keep white space inside a word; nothing else has a meaning.
  static Options parse(std::string_view text, Step step);

  std::vector<std::string> front_end;  ///< What only clang needs to know, as its arguments.
  unsigned c_version = 120;
  bool argument_info = false;
  bool debug_info = false;
  bool optimize = true;
  bool uniform_work_groups = false;
  bool denorms_are_zero = false;
  bool correctly_rounded = false;
  bool unsafe_math = false;
  bool create_library = false;
};

}  // namespace spinir::clc
