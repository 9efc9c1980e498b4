// A whole back end. It writes a compute shader that uses 32-bit integers and storage buffers as a C function, which
// runs one invocation. Buffers are numbered in the order of their bindings.
//
//   c++ -std=c++20 to_c.cpp $(pkg-config --cflags --libs-only-L spinir) -l:libspinir.a -o to-c
//   ./to-c < shader.spv > shader.c

#include <spinir/nir/lower_control_flow.h>
#include <spinir/nir/lower_interface.h>
#include <spinir/nir/lower_memory.h>
#include <spinir/nir/lower_ops.h>
#include <spinir/nir/optimize.h>
#include <spinir/nir/text.h>
#include <spinir/spinir.h>
#include <spinir/util/error.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace {

using namespace spinir::nir;
using spinir::concat;

// [lower]
void lower(Shader& shader) {
  optimize(shader, {.inline_all = true});
  lower_system_values(shader, {});
  lower_explicit_io(shader, AddressFormats::all(shader, AddressFormat::index_offset32));
  lower_descriptors(shader, packed_layout(shader));
  optimize(shader);
  lower_control_flow(shader, {.continue_arms = true});
  lower_alu_to_scalar(shader);
  lower_phis_to_scalar(shader);
  optimize(shader, Step::dead_code);
  convert_from_ssa(shader);
}
// [/lower]

// [instructions]
/// A digit after $ stands for that source. Everything is an unsigned int.
const std::map<Op, std::string_view> kExpressions = {
    {Op::iadd, "$0 + $1"},
    {Op::isub, "$0 - $1"},
    {Op::imul, "$0 * $1"},
    {Op::iand, "$0 & $1"},
    {Op::ior, "$0 | $1"},
    {Op::ixor, "$0 ^ $1"},
    {Op::ishl, "$0 << ($1 & 31)"},
    {Op::ushr, "$0 >> ($1 & 31)"},
    {Op::ieq, "$0 == $1"},
    {Op::ine, "$0 != $1"},
    {Op::ult, "$0 < $1"},
    {Op::uge, "$0 >= $1"},
    {Op::bcsel, "$0 ? $1 : $2"},
    {Op::undefined, "0"},
    {Op::decl_reg, "0"},
    {Op::load_reg, "$0"},
    {Op::store_reg, "$1 = $0"},
    {Op::load_local_invocation_index, "invocation"},
    {Op::load_ssbo, "buffers[$0][$1 / 4]"},
    {Op::store_ssbo, "buffers[$1][$2 / 4] = $0"},
};

std::string name(const Def* def) { return concat("v", def->index); }

bool fits_unsigned(Shape shape) {
  return shape.empty() || (shape.components == 1 && (shape.bits == 1 || shape.bits == 32));
}

std::string expression(const Function& function, const Instr& instr) {
  const auto found = kExpressions.find(instr.op);
  const bool is_known = instr.op == Op::load_const || found != kExpressions.end();
  if (!is_known || !fits_unsigned(instr.shape))
    spinir::fail(spinir::ErrorCode::unsupported, "this back end does not support ", print(function, instr));
  if (instr.op == Op::load_const) return concat(instr.value(), "u");
  std::string text(found->second);
  for (size_t at = text.find('$'); at != std::string::npos; at = text.find('$'))
    text.replace(at, 2, name(instr.src(text[at + 1] - '0')));
  return text;
}
// [/instructions]

// [blocks]
std::string way_out(const Block& block) {
  const auto jump = [](const Block* to) { return concat("goto b", to->index, ";"); };
  if (const Block* successor = block.successor()) return jump(successor);
  if (block.exit != Exit::enter) return "return;";
  const auto arms = block.target->arms;
  if (block.target->is(ConstructKind::loop)) return jump(arms[0]);
  return concat("if (", name(block.operand), ") ", jump(arms[0]), " else ", jump(arms[1]));
}

std::string generate(const Function& function) {
  std::string variables;
  std::string code;
  for (const Block& block : function.blocks()) {
    code += concat("b", block.index, ":\n");
    for (const Instr& instr : block.instrs()) {
      const bool has_result = !instr.shape.empty();
      if (has_result) variables += concat("  unsigned ", name(&instr), ";\n");
      code += concat("  ", has_result ? name(&instr) + " = " : "", expression(function, instr), ";\n");
    }
    code += concat("  ", way_out(block), "\n");
  }
  return concat("void shader(unsigned** buffers, unsigned invocation) {\n", variables, code, "}\n");
}
// [/blocks]

// [translate]
void compile(spinir_context* context, const std::vector<uint32_t>& words) {
  spinir_translate_options options{};
  options.size = sizeof(options);
  options.stage = SPINIR_STAGE_COMPUTE;
  spinir_shader* translated = nullptr;
  if (spinir_translate(context, words.data(), words.size(), &options, &translated) != SPINIR_SUCCESS)
    throw std::runtime_error(spinir_context_error(context)->text);
  const ShaderPtr shader(reinterpret_cast<Shader*>(translated));
  lower(*shader);
  std::fputs(generate(*shader->entry_point().function).c_str(), stdout);
}
// [/translate]

}  // namespace

int main() {
  std::vector<uint32_t> words;
  for (uint32_t word = 0; std::fread(&word, sizeof(word), 1, stdin) == 1;) words.push_back(word);
  spinir_context* context = nullptr;
  if (spinir_context_create(nullptr, &context) != SPINIR_SUCCESS) return EXIT_FAILURE;
  int status = EXIT_SUCCESS;
  try {
    compile(context, words);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "to-c: %s\n", error.what());
    status = EXIT_FAILURE;
  }
  spinir_context_destroy(context);
  return status;
}
