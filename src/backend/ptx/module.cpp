// The header of a module, and its variables.
#include <algorithm>
#include <map>

#include "backend/ptx/emitter.h"
#include "backend/ptx/program_variables.h"
#include "nir/lower/constant_bytes.h"
#include "nir/lower/derefs.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

constexpr uint32_t kMostStaticShared = 48 << 10;
constexpr uint32_t kMostShared = 227 << 10;
constexpr uint32_t kMostScratch = 512 << 10;
constexpr uint32_t kMostInitializedBytes = 16 << 20;
constexpr size_t kBytesInLine = 32;
/// A little more text than an instruction takes on average.
constexpr size_t kTextPerInstr = 48;
/// Those that PTX 8.1 knows. A later GPU takes the text of an earlier one.
constexpr std::array<uint32_t, 5> kTargets = {75, 80, 86, 89, 90};

uint32_t alignment_in(const Shader& shader, Mode mode) {
  uint32_t alignment = kWidestAccess;
  for (const Variable* variable : shader.variables) {
    if (variable->mode == mode) alignment = std::max(alignment, alignment_of(*variable));
  }
  return alignment;
}

uint32_t size_within(const Shader& shader, Mode mode, uint32_t limit, std::string_view what) {
  const uint32_t size = placed_size(shader, mode);
  if (size > limit) fail(ErrorCode::limit, "the ", what, " variables take ", size, " bytes, and the limit is ", limit);
  return size;
}

/// The bytes of a variable. Those of an address are left to the loader.
class Initializer {
 public:
  Initializer(const Variable& variable, std::vector<uint32_t>& targets, Arena& scratch)
      : targets_(targets), addresses_(&scratch) {
    bytes_ = scratch.array<uint8_t>(variable.type->size);
    write_initializer(bytes_, variable, OpenConstants::take_defaults,
                      [&](uint64_t at, uint32_t size, const Constant& to) { write_address(at, size, to); });
  }

  void append_to(std::string& text) const {
    for (size_t i = 0; i < bytes_.size(); ++i) {
      text += Token(i == 0 ? " = {" : ",", i % kBytesInLine == 0 ? "\n  " : " ");
      const auto address = addresses_.find(i);
      text += address != addresses_.end() ? address->second : Operand(bytes_[i]);
    }
    text += "}";
  }

 private:
  void write_address(uint64_t offset, uint32_t size, const Constant& value) {
    targets_.push_back(value.variable->index);
    const std::string address = concat("(", symbol_of(*value.variable), "+", static_cast<int64_t>(value.value), ")");
    for (size_t i = 0; i < size; ++i) addresses_[offset + i] = Operand("0xff", std::string(2 * i, '0'), address);
  }

  std::vector<uint32_t>& targets_;
  std::span<uint8_t> bytes_;
  std::pmr::map<uint64_t, Operand> addresses_;
};

struct Declaration {
  enum class State : uint8_t { absent, waiting, visited, written };

  std::string text;
  std::vector<uint32_t> targets;  ///< The variables whose addresses it holds.
  State state = State::absent;
};

Declaration declaration_of(const Variable& variable, Arena& scratch) {
  if (variable.linkage == Linkage::import_)
    fail(ErrorCode::not_found, "the variable '", variable.name, "' is imported, and nothing defines it");
  std::string text = concat(".visible .global .align ", alignment_of(variable), " .u8 ", symbol_of(variable), "[",
                            std::max(variable.type->size, 1U), "]");
  std::vector<uint32_t> targets;
  if (has_initializer(variable) && variable.type->size != 0) Initializer(variable, targets, scratch).append_to(text);
  return {text + ";\n", std::move(targets), Declaration::State::waiting};
}

// PTX knows a variable only after its declaration.
void write_targets_first(std::span<Declaration> declarations, Declaration& root, std::string& text) {
  using enum Declaration::State;
  for (std::vector<Declaration*> path = {&root}; !path.empty();) {
    Declaration& top = *path.back();
    top.state = top.targets.empty() ? written : visited;
    if (top.state == written) {
      text += top.text;
      path.pop_back();
      continue;
    }
    Declaration& target = declarations[top.targets.back()];
    top.targets.pop_back();
    if (target.state == absent) refuse("an initializer with the address of a variable outside global memory");
    if (target.state == visited) refuse("initializers whose addresses form a cycle");
    if (target.state == waiting) path.push_back(&target);
  }
}

void declare_globals(const Shader& shader, Output& output, Arena& scratch) {
  Vector<const Variable*> globals(&scratch);
  uint64_t initialized = 0;
  for (const Variable* variable : shader.variables) {
    if ((variable->mode != Mode::global && variable->mode != Mode::constant) || is_placed(*variable)) continue;
    globals.push_back(variable);
    if (has_initializer(*variable)) initialized += variable->type->size;
  }
  if (initialized > kMostInitializedBytes)
    fail(ErrorCode::limit, "the initializers take ", initialized, " bytes, and the limit is ", kMostInitializedBytes);

  std::vector<Declaration> declarations(shader.num_variables);
  for (const Variable* variable : globals) {
    declarations[variable->index] = declaration_of(*variable, scratch);
    if (variable->mode == Mode::global)
      output.globals.push_back({std::string(variable->name), std::string(symbol_of(*variable)), variable->type->size});
  }
  for (Declaration& declaration : declarations) {
    if (declaration.state == Declaration::State::waiting) write_targets_first(declarations, declaration, output.text);
  }
}

// Returns the symbol of the start.
std::string_view declare_shared(const Shader& shader, Output& output) {
  const uint32_t all = size_within(shader, Mode::shared, kMostShared, "shared");
  const uint32_t size = output.launch.static_shared_size = all <= kMostStaticShared ? all : 0;
  output.launch.dynamic_shared_size = all - size;
  const auto& arguments = output.launch.arguments;
  const bool has_dynamic =
      all != size || std::ranges::find(arguments, ArgumentKind::local, &Argument::kind) != arguments.end();
  const uint32_t alignment = std::max(alignment_in(shader, Mode::shared), has_dynamic ? kLocalAlignment : 1);
  if (size != 0) output.text += concat(".shared .align ", alignment, " .b8 static_shared[", size, "];\n");
  if (has_dynamic) output.text += concat(".extern .shared .align ", alignment, " .b8 dynamic_shared[];\n");
  if (size != 0) return "static_shared";
  return has_dynamic ? "dynamic_shared" : "";
}

// All but plain characters are in octal, so that a name stays a name.
void declare_files(const Shader& shader, std::string& text) {
  for (size_t i = 0; i < shader.files.size(); ++i) {
    text += concat(".file ", i + 1, " \"");
    for (const unsigned char c : shader.files[i]) {
      const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
      text += is_plain ? std::string(1, static_cast<char>(c)) : concat("\\", c / 64, c / 8 % 8, c % 8);
    }
    text += "\"\n";
  }
}

// Returns how many instructions the function has.
size_t survey(Module& module, const Function& function) {
  size_t count = 0;
  const bool is_entry = &function == module.shader.entry_point().function;
  for (const Block& block : function.blocks()) {
    for (const Instr& instr : block.instrs()) {
      module.has_warp_ops |= is_warp_op(instr);
      module.passes_parameter |= !is_entry && instr.op == Op::load_push_constant;
      ++count;
    }
  }
  return count;
}

}  // namespace

Output write_module(const Shader& shader, Launch launch, const Options& options) {
  Arena scratch(shader.memory());
  const uint32_t target = *std::prev(std::ranges::upper_bound(kTargets, options.sm));
  Output output{concat(".version 8.1\n.target sm_", target, "\n.address_size 64\n\n"), std::move(launch), {}};
  declare_files(shader, output.text);
  declare_globals(shader, output, scratch);
  Module module{.shader = shader,
                .launch = output.launch,
                .scratch_size = size_within(shader, Mode::shader_temp, kMostScratch, "private"),
                .scratch_alignment = alignment_in(shader, Mode::shader_temp),
                .shared_symbol = declare_shared(shader, output),
                .flushes_approximations = options.precision != Precision::strict && !keeps_denormals(shader)};
  size_t num_instrs = 0;
  for (const Function* function : shader.functions) num_instrs += survey(module, *function);
  output.text.reserve(output.text.size() + num_instrs * kTextPerInstr);
  for (const Function* function : shader.functions) {
    if (function->has_body() && function != shader.entry_point().function)
      output.text += signature_of(module, *function) + ";\n";
  }
  for (Function* function : shader.functions) {
    if (function->has_body()) Emitter(module, *function, output.text, scratch).run();
  }
  return output;
}

}  // namespace spinir::backend::ptx
