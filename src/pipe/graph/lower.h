#pragma once

#include "pipe/graph/frame.h"

namespace spinir::pipe::graph {

/// The workgroup size of a grid lister.
constexpr uint32_t kListerSize = 128;

// survey.cpp

/// Leaves the shader with every use of a payload array next to where the array came from, and its system values as
/// intrinsics. It inlines only if it must, so that a fault's message can still name the calls.
void prepare_node(nir::Shader& shader);

/// What is known of an allocation before it runs.
struct Site {
  explicit Site(const nir::graph::Output& allocation);

  const nir::graph::Output* output;
  uint32_t count_bits;  ///< All that may be set in the count.
  uint32_t most;        ///< The payloads that one array's owner can get here, however often it comes by.
  bool may_repeat;
  bool is_always_enqueued;
};

/// Whether the invocations may talk through payloads: by writing the input, or reading an output.
bool talks_through_payloads(const nir::Shader& shader);

/// Whether a workgroup is one invocation that cannot tell if it runs beside others.
bool can_pack(const nir::Shader& shader);

// launch.cpp

/// What a workgroup works out for itself when it starts.
struct GroupState {
  nir::Variable* grid;
  nir::Variable* num_inputs;
};

/// Makes the node's workgroups out of one row of the device's: replaces the system values that tell them apart, and
/// has the entry point start by finding its payload.
GroupState lower_launch(nir::Shader& shader, Frame& frame, const nir::graph::Node& node);

/// A shader that writes the GridEntry list of a batch, with an invocation for each payload.
nir::ShaderPtr make_grid_lister(Program& program, uint32_t number_in_graph);

// lower.cpp

/// Turns a prepared node into a plain compute shader, and adds to `program` what the scheduler must know of that.
void lower_node(nir::Shader& shader, const nir::graph::Graph& graph, uint32_t number, Program& program);

}  // namespace spinir::pipe::graph
