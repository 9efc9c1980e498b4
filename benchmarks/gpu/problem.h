#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "util/grid.h"

namespace spinir::benchmark {

using Words = std::vector<uint32_t>;

/// What a right output holds. Floats may be off by `tolerance`, and a tolerance of zero means integers.
struct Answer {
  std::function<double(size_t index)> element;
  double tolerance = 0;
  /// One element in so many is checked, where the host would take too long over all of them.
  size_t stride = 1;
  std::vector<double> checked{};  ///< Those elements, once they are computed.
};

/// The data and the launches of one program. It takes the buffers in order, then a launch's scalars: a kernel as
/// arguments, a shader as the bindings of set 0 and as push constants.
struct Problem {
  std::vector<Words> buffers;  ///< The last is the output.
  std::vector<Words> launches;
  Grid grid;
  Answer answer;  ///< It may point into the inputs, so a problem is moved and never copied.
};

struct Benchmark {
  bool is_kernel() const { return file.ends_with(".cl"); }
  std::string name() const { return file.substr(0, file.find('.')); }
  /// The problem, with its checked elements.
  Problem pose(bool small) const;

  std::string file;
  /// A small problem suits the interpreter, and a large one fills a GPU.
  Problem (*make)(bool small);
};

/// The kernels, then the shaders.
std::span<const Benchmark> benchmarks();

}  // namespace spinir::benchmark
