#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "cases.h"

namespace spinir::test {
namespace {

enum Section : uint8_t {
  capabilities,
  extensions,
  imports,
  memory_model,
  entry_points,
  modes,
  sources,
  names,
  annotations,
  globals,
  functions,
  locals,
  body,
};

struct Scalar {
  std::string definition;
  std::string capability{};
};

const std::map<std::string, Scalar> kScalars = {
    {"void", {"OpTypeVoid"}},
    {"bool", {"OpTypeBool"}},
    {"char", {"OpTypeInt 8 1", "Int8"}},
    {"uchar", {"OpTypeInt 8 0", "Int8"}},
    {"short", {"OpTypeInt 16 1", "Int16"}},
    {"ushort", {"OpTypeInt 16 0", "Int16"}},
    {"int", {"OpTypeInt 32 1"}},
    {"uint", {"OpTypeInt 32 0"}},
    {"long", {"OpTypeInt 64 1", "Int64"}},
    {"ulong", {"OpTypeInt 64 0", "Int64"}},
    {"half", {"OpTypeFloat 16", "Float16"}},
    {"float", {"OpTypeFloat 32"}},
    {"double", {"OpTypeFloat 64", "Float64"}},
    {"true", {"OpConstantTrue %bool"}},
    {"false", {"OpConstantFalse %bool"}},
    {"fn_void", {"OpTypeFunction %void"}},
};

const std::map<std::string, std::string> kModels = {
    {"vs", "Vertex"},
    {"tcs", "TessellationControl"},
    {"tes", "TessellationEvaluation"},
    {"gs", "Geometry"},
    {"fs", "Fragment"},
    {"cs", "GLCompute"},
    {"cl", "Kernel"},
    {"task", "TaskEXT"},
    {"mesh", "MeshEXT"},
    {"rgen", "RayGenerationKHR"},
    {"rint", "IntersectionKHR"},
    {"rahit", "AnyHitKHR"},
    {"rchit", "ClosestHitKHR"},
    {"rmiss", "MissKHR"},
    {"rcall", "CallableKHR"},
};

bool starts_with_any(const std::string& word, std::string_view prefixes) {
  return std::ranges::any_of(split_words(prefixes),
                             [&](const std::string& prefix) { return word.starts_with(prefix); });
}

struct Line {
  explicit Line(const std::string& text) : operands(split_words(text)) {
    const bool has_result = operands.size() > 2 && operands[1] == "=";
    if (has_result) result = operands[0];
    opcode = operands[has_result ? 2 : 0];
    operands.erase(operands.begin(), operands.begin() + (has_result ? 3 : 1));
  }

  bool is_variable() const { return starts_with_any(opcode, "OpVariable OpUntypedVariable"); }

  /// Where it belongs, if it stands outside any function.
  Section section() const {
    constexpr std::array<std::string_view, globals + 1> kOpcodes = {"OpCapability",
                                                                    "OpExtension",
                                                                    "OpExtInstImport",
                                                                    "OpMemoryModel",
                                                                    "OpEntryPoint",
                                                                    "OpExecutionMode",
                                                                    "OpString OpSource",
                                                                    "OpName OpMemberName",
                                                                    "OpDecorat OpMemberDecorate OpGroupDecorate",
                                                                    "OpType OpConstant OpSpecConstant OpUndef"};
    if (is_variable()) return operands.at(1) == "Function" ? locals : globals;
    const auto* found = std::ranges::find_if(kOpcodes, [&](auto list) { return starts_with_any(opcode, list); });
    return found == kOpcodes.end() ? body : static_cast<Section>(found - kOpcodes.begin());
  }

  std::string result;
  std::string opcode;
  std::vector<std::string> operands;
};

/// The instruction that a conventional name such as `v4float` or `uint_7` stands for; empty for any other name.
std::string conventional(const std::string& name) {
  if (kScalars.contains(name)) return kScalars.at(name).definition;
  const size_t cut = name.find('_');
  const std::string head = name.substr(0, cut);
  std::string rest = cut == std::string::npos ? "" : name.substr(cut + 1);
  if (head == "ptr" && rest.find('_') != std::string::npos)
    return "OpTypePointer " + rest.replace(rest.find('_'), 1, " %");
  if (head == "arr" && !rest.empty()) return "OpTypeRuntimeArray %" + rest;
  if (kScalars.contains(head)) {
    std::ranges::replace(rest, '_', '.');
    std::ranges::replace(rest, 'n', '-');
    return "OpConstant %" + head + " " + rest;
  }

  const size_t digits = head.find_first_of("123456789");
  if (digits == std::string::npos) return "";
  const std::string kind = head.substr(0, digits);
  const std::string count = std::to_string(std::stoul(head.substr(digits)));
  const std::string element = head.substr(digits + count.size());
  if (kind == "arr") return "OpTypeArray %" + rest + " %uint_" + count;
  if (kind == "mat") return "OpTypeMatrix %" + element + " " + count;
  if (kind != "v") return "";
  if (rest.empty()) return "OpTypeVector %" + element + " " + count;
  const std::string component = " %" + element + "_" + rest;
  std::string splat = "OpConstantComposite %" + head;
  for (size_t i = 0; i < std::stoul(count); ++i) splat += component;
  return splat;
}

class Sketch {
 public:
  explicit Sketch(const Case& source) : source_(source) {
    bool in_function = false;
    for (const std::string& text : source.instructions) {
      const Line line(text);
      in_function = in_function || line.opcode == "OpFunction";
      add(in_function ? functions : line.section(), text);
      in_function = in_function && line.opcode != "OpFunctionEnd";
    }
  }

  std::string complete() {
    add_header();
    add_bindings();
    if (!source_.has_option("library")) add_entry_point();
    declare_names();
    std::string text;
    for (unsigned section = 0; section <= functions; ++section) {
      for (const std::string& line : sections_[section]) text += line + "\n";
    }
    return text;
  }

 private:
  void add(Section section, const std::string& text) {
    sections_[section].push_back(text);
    defined_.insert(Line(text).result);
  }

  bool mentions(Section section, const std::string& text) const {
    return std::ranges::any_of(sections_[section], [&](const auto& line) { return line.find(text) != line.npos; });
  }

  void add_capability(const std::string& name) {
    const std::string text = "OpCapability " + name;
    if (std::ranges::count(sections_[capabilities], text) == 0) add(capabilities, text);
  }

  void add_header() {
    const bool is_kernel = source_.environment() == "opencl";
    for (const std::string& name : split_words(is_kernel ? "Kernel Addresses" : "Shader")) add_capability(name);
    for (const std::string& name : source_.words("uses")) add_capability(name);
    if (!sections_[memory_model].empty()) return;
    add(memory_model, is_kernel ? "OpMemoryModel Physical64 OpenCL" : "OpMemoryModel Logical GLSL450");
  }

  void add_bindings() {
    if (source_.environment() == "opencl") return;
    unsigned binding = 0;
    for (const std::string& text : sections_[globals]) {
      const Line line(text);
      if (!line.is_variable() || !starts_with_any(line.operands[1], "Uniform StorageBuffer")) continue;
      if (mentions(annotations, line.result + " Binding") || mentions(annotations, line.result + " BuiltIn")) continue;
      add(annotations, "OpDecorate " + line.result + " DescriptorSet 0");
      add(annotations, "OpDecorate " + line.result + " Binding " + std::to_string(binding++));
    }
  }

  std::string interface() const {
    std::string list;
    for (const std::string& text : sections_[globals]) {
      const Line line(text);
      if (line.is_variable() && (source_.version() >= 0x10400 || starts_with_any(line.operands[1], "Input Output")))
        list += " " + line.result;
    }
    return list;
  }

  void add_entry_point() {
    const std::string stage = source_.stage();
    if (sections_[entry_points].empty())
      add(entry_points, "OpEntryPoint " + kModels.at(stage) + " %main \"main\"" + interface());
    if (stage == "fs" && !mentions(modes, "Origin")) add(modes, "OpExecutionMode %main OriginUpperLeft");
    if (starts_with_any(stage, "cs task mesh") && !mentions(modes, "LocalSize"))
      add(modes, "OpExecutionMode %main LocalSize 1 1 1");
    if (!defined_.contains("%main")) add_main();
  }

  void add_main() {
    add(functions, "%main = OpFunction %void None %fn_void");
    add(functions, "%entry = OpLabel");
    for (const Section part : {locals, body}) {
      for (const std::string& text : sections_[part]) add(functions, text);
    }
    const std::string last = Line(sections_[functions].back()).opcode;
    if (!starts_with_any(last,
                         "OpReturn OpBranch OpSwitch OpKill OpUnreachable OpAbort OpEmitMeshTasks "
                         "OpTerminateInvocation OpTerminateRayKHR OpIgnoreIntersectionKHR"))
      add(functions, "OpReturn");
    add(functions, "OpFunctionEnd");
  }

  /// Declares the conventional names among the operands of `text`, each after those that it needs itself.
  void declare_operands(const std::string& text) {
    for (const std::string& id : Line(text).operands) {
      if (id[0] != '%' || defined_.contains(id)) continue;
      const std::string definition = conventional(id.substr(1));
      if (definition.empty()) continue;
      const auto scalar = kScalars.find(id.substr(1));
      if (scalar != kScalars.end() && !scalar->second.capability.empty()) add_capability(scalar->second.capability);
      declare_operands(definition);
      add(globals, std::string(id).append(" = ").append(definition));
    }
  }

  void declare_names() {
    const std::vector<std::string> written = std::move(sections_[globals]);
    sections_[globals].clear();
    // The operand of an id decoration must come before its target.
    for (const std::string& text : sections_[annotations]) {
      if (Line(text).opcode.find("DecorateId") != std::string::npos)
        declare_operands("OpNop " + Line(text).operands.back());
    }
    for (const std::string& text : written) {
      declare_operands(text);
      add(globals, text);
    }
    for (const Section part : {modes, functions}) {
      for (const std::string& text : sections_[part]) declare_operands(text);
    }
  }

  const Case& source_;
  std::array<std::vector<std::string>, body + 1> sections_;
  std::set<std::string> defined_;
};

}  // namespace

std::string complete_sketch(const Case& sketch) { return Sketch(sketch).complete(); }

}  // namespace spinir::test
