#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "spinir/context.h"
#include "vtn/vtn.h"

namespace spinir::api {

/// The debugging aids that the SPINIR_ environment variables ask for. They write to standard error.
class Debug {
 public:
  /// Reads the variables, except in a set-user-ID program.
  explicit Debug(Memory* memory);

  bool logs() const { return log_level_ <= SPINIR_LOG_ERROR; }
  void log(const spinir_message& message) const;

  /// vtn::translate(), with the module dumped, replaced or listed, and the result inspected.
  nir::ShaderPtr translate(vtn::Context& context, std::span<const uint32_t> words, vtn::Options& options,
                           bool may_replace) const;

  /// Validates and prints a shader that `step` has just made or changed.
  void inspect(nir::Shader& shader, std::string_view step) const;
  bool skips(std::string_view pass) const;

 private:
  void list(std::span<const uint32_t> words, Memory* memory) const;
  bool prints(const nir::Shader& shader) const;

  std::pmr::string spirv_flags_;
  std::pmr::string nir_flags_;
  std::pmr::string skipped_passes_;
  std::pmr::string dump_path_;
  std::pmr::string fail_dump_path_;
  std::pmr::string read_path_;
  spinir_log_level log_level_;
  bool force_unstructured_;
  bool validate_;
  bool is_quiet_;  ///< Whether there is nothing to do beside translating.
};

/// An instruction's opcode and its other words as numbers. The words may be any.
std::string raw_instruction(std::span<const uint32_t> words);

}  // namespace spinir::api
