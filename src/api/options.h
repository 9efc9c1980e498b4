#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "spinir/translate.h"
#include "vtn/vtn.h"

namespace spinir::api {

/// Empty for SPINIR_STAGE_ANY.
std::optional<nir::Stage> stage_argument(spinir_stage stage);
inline spinir_stage api_stage(std::optional<nir::Stage> stage) { return stage ? static_cast<uint32_t>(*stage) + 1 : 0; }

/// The name may be null.
nir::EntryPoint& entry_point_argument(const nir::Shader& shader, const char* name, spinir_stage stage);

Vector<nir::SpecValue> specialization_argument(const spinir_specialization* entries, size_t count, Memory* memory);

/// A caller's options, checked and in vtn's terms.
class TranslateOptions {
 public:
  TranslateOptions(const spinir_translate_options* given, Memory* memory);
  TranslateOptions(const TranslateOptions&) = delete;
  TranslateOptions& operator=(const TranslateOptions&) = delete;

  const vtn::Options& get() const { return options_; }
  bool may_replace() const { return may_replace_; }

 private:
  void read_lists(const spinir_translate_options& given);

  vtn::Options options_;
  bool may_replace_;
  spv::CapabilitySet capabilities_;
  Vector<nir::SpecValue> specialization_;
  Vector<std::string_view> exports_;
};

}  // namespace spinir::api
