#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>

namespace spinir::layer {

/// Writes one line to standard error.
void log(const std::string& message);

/// Writes a module to `directory`, which is made if it is missing. A failure is logged.
void dump(const std::string& directory, const std::string& name, std::span<const uint32_t> words);

// These add to the summary, which is appended to the file in SPINIR_LAYER_SUMMARY when the layer is unloaded.
void count_recompiled(size_t bytes_in, size_t bytes_out, std::chrono::nanoseconds translating,
                      std::chrono::nanoseconds generating);
void count_refused();

}  // namespace spinir::layer
