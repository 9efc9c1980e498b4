#include "tools/common/graphs.h"

#include "tools/common/values.h"

namespace spinir::tools {
namespace {

/// Calls `take(node, text)` for each argument that is an entry point's name, `=` and a text.
template <class Take>
void for_each_named(Vector<nir::graph::Node>& nodes, std::string_view option, const std::vector<std::string>& arguments,
                    const Take& take) {
  for (const std::string_view argument : arguments) {
    bool is_known = false;
    for (nir::graph::Node& node : nodes) {
      if (!argument.starts_with(concat(node.entry->name, "="))) continue;
      take(node, argument.substr(node.entry->name.size() + 1));
      is_known = true;
    }
    if (!is_known) fail(ErrorCode::not_found, option, " takes an entry point's name and '=', not '", argument, "'");
  }
}

}  // namespace

bool declares_nodes(const spv::Module& module) { return module.declared.contains(spv::Capability::ShaderEnqueueAMDX); }

nir::graph::Graph make_graph(const nir::Shader& shader, const NodeNames& renaming) {
  Vector<nir::graph::Node> nodes = nir::graph::list_nodes(shader, shader.memory());
  for_each_named(nodes, "--node", renaming.names,
                 [](nir::graph::Node& node, std::string_view name) { node.id.name = name; });
  for_each_named(nodes, "--node-index", renaming.indices, [](nir::graph::Node& node, std::string_view text) {
    const std::optional<uint64_t> index = parse_scalar(text, nir::BaseType::uint32);
    require(index.has_value(), "'", text, "' is no node index");
    node.id.index = index.value_or(0);
  });
  return nir::graph::Graph(std::move(nodes));
}

}  // namespace spinir::tools
