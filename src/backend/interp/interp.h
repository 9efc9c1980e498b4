#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/interp/image.h"
#include "spinir/nir/shader.h"
#include "spinir/util/error.h"
#include "util/sampler.h"

/// Runs NIR as it is, before or after any pass.
namespace spinir::interp {

constexpr uint32_t kMaxInvocations = 1024;
constexpr uint32_t kDefaultSubgroupSize = 32;
constexpr uint32_t kMaxSubgroupSize = 128;
constexpr uint64_t kDefaultStepLimit = 100'000'000;
/// Bounds a program's own variables, and again the values, private and shared memory of all running workgroups.
constexpr uint64_t kMaxMemory = uint64_t{1} << 30;
constexpr uint64_t kMaxBufferSize = uint64_t{1} << 36;
/// Of one launch. printf fails once this much is written.
constexpr uint64_t kMaxOutput = uint64_t{16} << 20;

struct Options {
  uint32_t subgroup_size = 0;  ///< A power of two. Zero leaves it to the entry point, and then to the default.
  bool robust_buffers = false;
  bool robust_images = false;
  bool warn_of_image_reads = false;  ///< Of those that `robust_images` forgives.
  bool check_races = false;
  bool check_uninit = false;
  uint64_t step_limit = kDefaultStepLimit;  ///< How many instructions a workgroup may issue. Zero is no limit.
  unsigned threads = 0;                     ///< Zero is one for each processor.
};

/// An argument or a descriptor. The type that the shader declares says which fields count.
struct Resource {
  std::span<std::byte> memory{};       ///< A buffer. With no data, a null pointer or descriptor.
  std::span<const std::byte> value{};  ///< An argument by value, an address for a pointer, or an inline block.
  uint32_t local_size = 0;             ///< For a pointer into Mode::shared.
  std::optional<Image> image{};
  std::optional<Sampler> sampler{};
};

struct Binding {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;
  Resource resource{};
};

struct Launch {
  Grid grid{};
  std::vector<Resource> arguments{};
  std::vector<Binding> bindings{};
  std::span<const std::byte> push_constants{};
  /// Lists more memory, which only its host addresses reach. It is called if the launch can use an address.
  std::function<std::vector<std::span<std::byte>>()> heap{};
  /// What printf writes is appended here in the order of the workgroups, even if the launch fails.
  std::string* output = nullptr;
  /// Gets the first warning of the lowest workgroup that has one, when the launch has run.
  std::function<void(const Error&)> warn{};
};

struct Footprint {
  uint32_t subgroup_size = 0;
  uint64_t shared_size = 0;
  uint64_t private_size = 0;
  bool uses_addresses = false;
};

/// A shader and the storage of its program-scope variables. The shader must be valid, and stay as it is meanwhile.
/// Thread-safe. Each entry point is decoded on its first use, which throws ErrorCode::unsupported for what cannot run.
class Program {
 public:
  explicit Program(const nir::Shader& shader, const Options& options = {});
  ~Program();

  Footprint footprint(const nir::EntryPoint& entry) const;
  /// Throws ErrorCode::fault for the lowest workgroup in which a check fails.
  void run(const nir::EntryPoint& entry, const Launch& launch) const;
  /// Runs one invocation of a function of scalars and vectors. Both lists have the bits of each component in turn.
  std::vector<uint64_t> call(const nir::Function& function, std::span<const uint64_t> arguments) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spinir::interp
