#pragma once

#include "spinir/nir/pass_queue.h"
#include "tools/spinir-run/arguments.h"
#include "tools/spinir-run/slots.h"

namespace spinir::run {

/// The slots of all the nodes, and `payloads` if the first node has an input. Throws if the graph breaks a rule.
std::vector<Slot> list_graph_slots(nir::Shader& shader, const Arguments& arguments);

/// Makes a launch, whose slots are filled, run the graph. The passes run on each node.
void bind_graph(pipe::Launch& launch, pipe::Device& device, const nir::Shader& shader, const nir::PassQueue& passes,
                const Arguments& arguments);

}  // namespace spinir::run
