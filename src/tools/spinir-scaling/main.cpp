// Shows how time and memory grow with the size of a module.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <spirv-tools/libspirv.hpp>

#include "spinir/nir/optimize.h"
#include "spinir/nir/validate.h"
#include "tools/spinir-scaling/families.h"
#include "vtn/vtn.h"

namespace spinir::scaling {
namespace {

constexpr unsigned kGrowth = 10;
constexpr unsigned kDoublingFunctions = 40;
constexpr unsigned kRuns = 15;

/// Keeps the high-water mark of what is allocated, and never hands memory back to the system: whether malloc does
/// so depends on the size, and the page faults would be all that is measured.
class PeakMemory : public Memory {
 public:
  size_t peak = 0;

 private:
  void* do_allocate(size_t bytes, size_t alignment) override {
    peak = std::max(peak, current_ += bytes);
    return pool_.allocate(bytes, alignment);
  }
  void do_deallocate(void* data, size_t bytes, size_t alignment) override {
    current_ -= bytes;
    pool_.deallocate(data, bytes, alignment);
  }
  bool do_is_equal(const Memory& other) const noexcept override { return this == &other; }

  std::pmr::unsynchronized_pool_resource pool_{{.max_blocks_per_chunk = 1, .largest_required_pool_block = 1U << 22}};
  size_t current_ = 0;
};

struct Cost {
  double translate_us = 1e18;
  double optimize_us = 1e18;  // Without translation.
  double bytes = 0;

  double total_us() const { return translate_us + optimize_us; }
};

std::vector<uint32_t> assemble(const std::string& text) {
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_1);
  std::string problem;
  tools.SetMessageConsumer([&](auto, const char*, const auto&, const char* message) { problem = message; });
  std::vector<uint32_t> words;
  if (!tools.Assemble(text, &words)) fail(ErrorCode::internal, problem);
  return words;
}

// On a busy machine, long runs are interrupted and short ones are not.
double cpu_us() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
}

Cost measure(const std::string& text) {
  const std::vector<uint32_t> words = assemble(text);
  PeakMemory memory;
  vtn::Context context(&memory);
  Cost cost;
  for (unsigned run = 0; run < kRuns; ++run) {
    const double start = cpu_us();
    const nir::ShaderPtr shader = vtn::translate(context, words, {});
    const double middle = cpu_us();
    nir::optimize(*shader, {.scratch = &context.scratch});
    cost.optimize_us = std::min(cost.optimize_us, cpu_us() - middle);
    cost.translate_us = std::min(cost.translate_us, middle - start);
    if (run != 0) continue;
    cost.bytes = static_cast<double>(memory.peak);
    nir::validate(*shader);
  }
  return cost;
}

void run(std::string_view filter) {
  std::printf("%-22s %6s %10s %10s | growth of %9s %9s %9s %9s\n", "family", "size", "us", "KB", "translate",
              "optimize", "both", "memory");
  for (const Family& family : families()) {
    if (family.name.find(filter) == std::string_view::npos) continue;
    const Cost small = measure(family.generate(family.small_size));
    const Cost large = measure(family.generate(family.small_size * kGrowth));
    std::printf("%-22s %6u %10.0f %10.0f | %19.1f %9.1f %9.1f %9.1f\n", family.name.data(), family.small_size * kGrowth,
                large.total_us(), large.bytes / 1024, large.translate_us / small.translate_us,
                large.optimize_us / small.optimize_us, large.total_us() / small.total_us(), large.bytes / small.bytes);
  }
  if (!filter.empty()) return;
  const Cost doubling = measure(doubling_calls(kDoublingFunctions));
  std::printf("%-22s %6u %10.0f %10.0f\n", "doubling calls", kDoublingFunctions, doubling.total_us(),
              doubling.bytes / 1024);
}

}  // namespace
}  // namespace spinir::scaling

int main(int argc, char** argv) {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    std::fputs("usage: spinir-scaling [PART OF A FAMILY'S NAME]\n", stderr);
    return EXIT_FAILURE;
  }
  try {
    spinir::scaling::run(argc == 2 ? argv[1] : "");
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "spinir-scaling: error: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
