#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pipe/compound.h"
#include "pipe/device.h"

/// Runs work graphs on any device, as plain compute shaders and queues in its memory.
namespace spinir::pipe::graph {

constexpr uint32_t kMaxPayloadSize = 1U << 20;
/// Of one payload array.
constexpr uint32_t kMaxPayloadCount = 1U << 24;
/// Of the grid of one payload, in all and along each axis.
constexpr uint32_t kMaxGridGroups = 1U << 24;
constexpr Extent kMaxGrid = {kMaxGridGroups, UINT16_MAX, UINT16_MAX};
/// Of the address of scratch memory.
constexpr uint32_t kScratchAlignment = 64;

struct NodeSource {
  nir::ShaderPtr shader;  ///< With one entry point, as vtn leaves it.
  std::optional<std::string> name{};
  std::optional<uint32_t> index{};
  ShaderOptions options{};
};

/// Payloads from outside the graph.
struct Seed {
  uint32_t node = 0;
  uint32_t count = 0;
  Rows payloads{};      ///< Where the first is. The pitches do not count.
  uint64_t stride = 0;  ///< Zero repeats one payload.
};

/// What one launch of a node ran.
struct Step {
  uint32_t node;
  uint32_t payloads;  ///< Of the whole batch, if it runs in pieces.
  uint64_t groups;
};

struct Dispatch {
  std::vector<Seed> seeds;
  /// Of at least Graph::min_scratch() bytes. It needs no initial contents, and serves one dispatch at a time.
  BufferRange scratch;
  std::function<void(const Step&)> trace{};
};

struct Program;

/// Nodes made ready for one device. Thread-safe.
class Graph {
 public:
  /// Throws if the nodes break a rule of graphs.
  Graph(Device& device, std::vector<NodeSource> sources);

  std::optional<uint32_t> find(std::string_view name, uint32_t index) const;
  /// Words such as `'shade'[2]`.
  const std::string& title(uint32_t node) const;
  /// Throws unless the host may send payloads to the node.
  uint32_t entry_payload_size(uint32_t node) const;

  /// With this much, any dispatch completes, if need be in many pieces.
  uint64_t min_scratch() const;
  /// More is of no use for these seeds, or would be too much of the device's memory.
  uint64_t ample_scratch(std::span<const Seed> seeds) const;

  /// Runs until no payload is left. `state` gives every node its descriptors and push constants.
  void run(const Launch& state, const Dispatch& dispatch, const Runner& runner) const;
  /// A shader whose launch is such a run, whatever its grid.
  std::shared_ptr<Shader> bind(Dispatch dispatch) const;

 private:
  std::shared_ptr<const Program> program_;
};

}  // namespace spinir::pipe::graph
