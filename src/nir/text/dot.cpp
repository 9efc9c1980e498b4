#include "spinir/nir/dot.h"

#include "nir/text/dot_string.h"
#include "nir/text/print_instr.h"

namespace spinir::nir {
namespace text {

// In a label, a backslash starts an escape and an ampersand an entity. `\l` ends a line that is set flush left.
std::string dot_string(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '\n' || c == '&') {
      out += c == '&' ? "&amp;" : "\\l";
    } else {
      if (c == '"' || c == '\\') out += '\\';
      out += c;
    }
  }
  return out + '"';
}

namespace {

class Cluster {
 public:
  Cluster(std::string& out, size_t number, const BodyNumbering& blocks) : out_(out), number_(number), blocks_(blocks) {}

  void node(const Block& block, std::string_view lines) {
    const std::string label = concat("b", blocks_.of(&block), ":\n", lines);
    out_ +=
        concat("    ", id(block), " [label=", dot_string(label), block.is_reachable() ? "" : ", style=dotted", "];\n");
  }

  void edges(const Block& block) {
    if (const Block* successor = block.successor()) edge(block, *successor, "");
    if (block.exit != Exit::enter) return;
    const Construct& construct = *block.target;
    if (construct.is(ConstructKind::switch_)) return case_edges(construct);
    const bool is_if = construct.is(ConstructKind::if_);
    edge(block, *construct.arms[0], is_if ? "true" : "");
    if (is_if) edge(block, *construct.arms[1], "false");
  }

 private:
  std::string id(const Block& block) const { return concat("f", number_, "_b", blocks_.of(&block)); }

  void edge(const Block& from, const Block& to, std::string_view label) {
    List attributes;
    if (!label.empty()) attributes.add("label=", dot_string(label));
    if (blocks_.of(&to) <= blocks_.of(&from)) attributes.add("style=dashed, constraint=false");
    out_ += concat("    ", id(from), " -> ", id(to), attributes.within(" [", "]"), ";\n");
  }

  void case_edges(const Construct& construct) {
    std::span<const SwitchCase> cases = blocks_.sorted_cases(construct);
    for (uint32_t arm = 0; arm < construct.arms.size(); ++arm) {
      List values;
      for (; !cases.empty() && cases[0].arm == arm; cases = cases.subspan(1)) values.add(cases[0].value);
      if (arm + 1 == construct.arms.size()) values.add("default");
      edge(*construct.head, *construct.arms[arm], values.text);
    }
  }

  std::string& out_;
  size_t number_;
  const BodyNumbering& blocks_;
};

void add_cluster(std::string& out, const Labels& labels, const Function& function, size_t number, InstrFlags flags) {
  Arena scratch(function.shader.memory());
  const BodyNumbering numbers(function, scratch);
  Cluster cluster(out, number, numbers);
  Output lines;
  InstrPrinter instrs(lines, labels, numbers, flags);
  out += concat("  subgraph cluster_", number, " {\n    label=", dot_string(labels.function(&function)), ";\n");
  for (const Block& block : function.blocks()) {
    instrs.enter(block);
    for (const Instr& instr : block.instrs()) {
      instrs.print(instr);
      lines.put("\n");
    }
    if (block.exit != Exit::fall) {
      instrs.print_exit(block);
      lines.put("\n");
    }
    cluster.node(block, lines.take());
    cluster.edges(block);
  }
  out += "  }\n";
}

}  // namespace
}  // namespace text

std::string print_dot(const Shader& shader) {
  Arena scratch(shader.memory());
  const text::Labels labels(shader, scratch);
  const InstrFlags float_flags = text::commonest_float_flags(shader);
  std::string out = "digraph shader {\n  node [shape=box, fontname=monospace];\n";
  for (size_t i = 0; i < shader.functions.size(); ++i) {
    if (shader.functions[i]->has_body()) text::add_cluster(out, labels, *shader.functions[i], i, float_flags);
  }
  return out + "}\n";
}

}  // namespace spinir::nir
