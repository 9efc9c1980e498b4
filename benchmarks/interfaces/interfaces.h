#pragma once

#include <functional>
#include <string>
#include <vector>

#include "spinir/spinir.h"

namespace spinir::benchmark {

/// A module, and its last compute shader or kernel.
struct Input {
  std::string path;
  std::vector<uint32_t> words;
  std::string entry;
  bool is_kernel;
};

/// What is timed. It throws if it fails, and is empty where a feature does not apply.
using Action = std::function<void()>;

struct Feature {
  std::string name;
  std::function<Action(const Input&)> prepare;
};

Input read_input(const std::string& path);

std::vector<Feature> c_api_features();
/// Each tool as a whole process.
std::vector<Feature> tool_features();
/// The drivers on the interpreter, and the layer, through the system's loaders.
std::vector<Feature> driver_features();

}  // namespace spinir::benchmark
