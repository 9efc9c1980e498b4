#pragma once

#include <string>

#include "nir/graph/graph.h"
#include "util/json_writer.h"

namespace spinir::nir::graph {

/// Adds the keys `nodes` and `edges` to an open object. docs/work-graphs.rst describes them.
void write_json(JsonWriter& json, const Graph& graph);

/// An object with those keys alone.
std::string to_json(const Graph& graph);

/// The nodes and edges as a Graphviz graph. A target that the graph lacks is drawn dotted.
std::string print_dot(const Graph& graph);

}  // namespace spinir::nir::graph
