// printf, and the other ways in which a shader talks to its host.
#include "backend/interp/decoder.h"
#include "backend/interp/machine.h"
#include "backend/print_format.h"

namespace spinir::interp {

using namespace nir;
using backend::PrintArgument;
using backend::PrintDialect;

namespace {

constexpr size_t kMaxString = 1 << 16;

std::string read_string(Machine& m, const Step& step, unsigned lane, uint64_t address) {
  const Pointer start = m.bindings().from_address(address);
  std::string text;
  while (text.size() < kMaxString) {
    const std::byte* place = m.locate(step, lane, advance(start, text.size()), 1, Use::read);
    if (!place || *place == std::byte{}) break;
    text += static_cast<char>(*place);
  }
  return text;
}

bool print_lane(Machine& m, const Step& step, unsigned lane) {
  if (m.job().output_size >= kMaxOutput) return false;
  const Instr& instr = *step.origin.instr;
  std::vector<PrintArgument> arguments;
  const Reg* next = step.srcs.data();
  for (const Def* src : instr.srcs()) {
    PrintArgument& argument = arguments.emplace_back(PrintArgument{8U * next->size});
    for (unsigned i = 0; i < src->num_components(); ++i) argument.components.push_back(m.get(*next++, lane));
  }
  const auto string_of = [&](const PrintArgument& argument) {
    return read_string(m, step, lane, argument.components[0]);
  };
  std::string text;
  bool is_complete = false;
  if (const auto* debug = instr.try_as<DebugPrintf>()) {
    is_complete = format_print(text, PrintDialect::vulkan, debug->constant()->text, arguments, string_of);
    // Each call is a message of its own.
    if (!text.ends_with('\n')) text += '\n';
  } else {
    is_complete =
        format_print(text, PrintDialect::opencl, string_of(arguments[0]), std::span(arguments).subspan(1), string_of);
  }
  m.job().output_size += text.size();
  m.output += text;
  return is_complete;
}

void run_print(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    const bool is_complete = print_lane(m, step, lane);
    for (const Reg dest : step.dests) m.set(dest, lane, is_complete ? 0 : UINT32_MAX);
  }
}

void run_abort(Machine& m, const Step& step) { m.fault(step.origin, m.active().first(), "the shader aborted"); }

void run_assume(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    if (m.get(step.srcs[0], lane) == 0) m.fault(step.origin, lane, "an assumption does not hold");
  }
}

void decode_printf(Decoder& d, const Instr& instr) {
  d.code.footprint.uses_addresses = true;
  Regs srcs;
  for (const Def* src : instr.srcs()) {
    for (const Reg part : d.value(src)) srcs.push_back(src->shape.is_pointer() ? emit_to_address(d, part) : part);
  }
  d.emit(run_print, d.define(instr), srcs).checked = srcs.size();
}

}  // namespace

bool decode_print(Decoder& d, const Instr& instr) {
  switch (instr.op) {
    case Op::printf:
    case Op::debug_printf: decode_printf(d, instr); return true;
    case Op::abort: d.emit(run_abort, {}, {}); return true;
    case Op::assume: d.emit(run_assume, {}, d.value(instr.src(0))).checked = 1; return true;
    default: return instr.op == Op::debug_break;
  }
}

}  // namespace spinir::interp
