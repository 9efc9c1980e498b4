#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "spinir/nir/shader.h"

/// Work graphs: the nodes that entry points declare, and how their outputs join them.
namespace spinir::nir::graph {

constexpr uint32_t kMaxNodes = 4096;
/// Of one node: the instructions that name an output, and again the nodes that those reach.
constexpr uint32_t kMaxOutputs = 1024;
/// The longest chain of nodes, in which each recursion counts as another.
constexpr uint32_t kMaxDepth = 1024;

struct NodeId {
  auto operator<=>(const NodeId&) const = default;

  std::string_view name;
  uint32_t index = 0;
};

/// Appends words such as `'shade'[2]`.
void append(std::string& text, const NodeId& id);

/// How payloads become workgroups: a grid for each, which the node or the payload states, or one workgroup for several.
enum class LaunchKind : uint8_t { fixed, dynamic, coalescing };
std::string_view name_of(LaunchKind kind);

/// What a payload array type says. A node without an input has one of no bytes.
struct Payloads {
  static Payloads of(const Type& array);

  const Type* element = nullptr;
  uint32_t size = 0;
  uint32_t max_count = 1;
  bool tracks_finishing = false;
  // Of an output.
  NodeId base{};
  std::optional<uint32_t> end{};  ///< Above every index.
  bool is_sparse = false;
};

/// An instruction that allocates payloads, or asks whether it may.
struct Output {
  bool allocates() const { return instr->op == Op::allocate_node_payloads; }

  const Function* function;
  const Instr* instr;
  Payloads payloads;
  std::optional<uint32_t> index;  ///< Counted from the base, if it is a constant.
};

/// It points into its shader. Open constants count with their defaults.
struct Node {
  /// Has the name of the entry point, and the index that it declares.
  Node(const Shader& shader, const EntryPoint& entry_point, Memory* memory);

  const EntryPoint* entry;
  NodeId id;
  LaunchKind launch = LaunchKind::dynamic;
  std::optional<std::array<uint32_t, 3>> grid;  ///< The fixed one, or the bound on a dynamic one.
  bool is_api_entry = true;
  bool finishes_writing = false;
  uint32_t max_recursion = 0;
  std::optional<NodeId> shares_input_with;
  Payloads input;
  Vector<Output> outputs;
};

constexpr bool is_node_mode(ExecutionMode mode) {
  return (mode >= ExecutionMode::coalescing && mode <= ExecutionMode::max_num_workgroups) ||
         mode == ExecutionMode::shares_input_with;
}

/// Whether anything in the shader belongs to work graphs.
bool has_nodes(const Shader& shader);

/// The member that is decorated as the grid, in a struct that may be nested.
struct GridMember {
  uint32_t offset;
  const Type* type;
};

/// Without a decorated member, the grid is the first three words. Empty if the payload has not even those.
std::optional<GridMember> find_grid_member(const Payloads& payloads, Memory* memory);

/// Neighbouring nodes of a graph.
struct NodeRange {
  uint32_t size() const { return end - first; }
  bool contains(uint32_t node) const { return node >= first && node < end; }

  uint32_t first = 0;
  uint32_t end = 0;
};

/// Nodes, which are numbered in the order of their ids. It may be a part of a graph, or break its rules.
class Graph {
 public:
  /// Throws past the limits on nodes and outputs.
  explicit Graph(Vector<Node> list);

  std::optional<uint32_t> find(const NodeId& id) const;
  /// The nodes that an output can reach.
  NodeRange targets(const Output& output) const;
  /// Throws unless the graph is whole and keeps the rules. Returns the nodes, each ahead of those that it sends
  /// payloads to or shares them with.
  Vector<uint32_t> check() const;

  Vector<Node> nodes;

 private:
  NodeRange between(const NodeId& first, uint64_t end_index) const;
  void check_name(uint32_t number) const;
  void check_sharing(const Node& node) const;
  void check_output(const Node& node, const Output& output) const;
  Vector<Vector<uint32_t>> successors() const;
};

/// Every compute and mesh entry point of a shader as a node. Throws if there are too many.
Vector<Node> list_nodes(const Shader& shader, Memory* memory);

}  // namespace spinir::nir::graph
