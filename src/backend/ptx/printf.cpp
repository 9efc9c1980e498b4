#include "backend/ptx/printf.h"

#include "backend/print_format.h"
#include "backend/ptx/parameters.h"
#include "nir/builder/formula.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

constexpr uint32_t kWordSize = sizeof(uint64_t);

/// The words of the record.
Vector<Def*> add_print(Builder& b, const Instr& print, Launch& launch) {
  Vector<Def*> words({b.imm(64, launch.prints.size())}, b.shader().memory());
  Print& site = launch.prints.emplace_back();
  if (const auto* debug = print.try_as<DebugPrintf>()) site.format = debug->constant()->text;
  for (Def* argument : print.srcs()) {
    if (argument->shape.is_pointer()) argument = b.ptr_to_int(64, argument);
    if (argument->bit_size() == 1) argument = b.b2i(argument, 8);
    site.arguments.push_back(argument->shape);
    for (unsigned i = 0; i < argument->num_components(); ++i) words.push_back(b.u2u(b.channel(argument, i), 64));
  }
  return words;
}

Def* lower(Builder& b, const Instr& print, Parameters& parameters) {
  const Vector<Def*> words = add_print(b, print, parameters.launch);
  const Var buffer(b, parameters.read(b, parameters.launch.print_buffer, 64));
  const auto update = [&](uint32_t field, AtomicOp op, Def* value) {
    return b.global_atomic(Var(iadd(buffer, field)).def(), value, {.atomic_op = op, .memory_scope = Scope::device});
  };
  const uint64_t size = words.size() * kWordSize;
  const Var start(b, update(offsetof(PrintHeader, reserved), AtomicOp::iadd, b.imm(64, size)));
  const Var end = iadd(start, size);
  const Var is_full = ilt(Var(b, b.load_global(64, buffer.def())), end);

  b.push_if(Var(~is_full).def());
  const Var record = iadd(iadd(buffer, start), sizeof(PrintHeader));
  for (size_t i = 0; i < words.size(); ++i)
    b.store_global(words[i], Var(iadd(record, i * kWordSize)).def(), {.write_mask = 1});
  update(offsetof(PrintHeader, written), AtomicOp::umax, end.def());
  b.pop();
  return b.ineg(b.b2i(is_full.def(), 32));
}

}  // namespace

void lower_printf(Shader& shader, Parameters& parameters) {
  PrintBudget budget;
  rewrite(shader, [&](Builder& b, Instr& instr) -> Def* {
    if (const auto* debug = instr.try_as<DebugPrintf>()) budget.spend(debug->constant()->text.size());
    return instr.op == Op::printf || instr.op == Op::debug_printf ? lower(b, instr, parameters) : nullptr;
  });
}

std::string format_prints(const Launch& launch, std::span<const uint64_t> records,
                          const std::function<std::string(uint64_t)>& string_at) {
  const auto take = [&](size_t count) {
    if (count > records.size()) fail(ErrorCode::fault, "the kernel has overwritten what it printed");
    return std::exchange(records, records.subspan(count)).first(count);
  };
  const auto string_of = [&](const PrintArgument& argument) { return string_at(argument.components[0]); };
  std::string text;
  while (!records.empty()) {
    const uint64_t index = take(1)[0];
    if (index >= launch.prints.size()) fail(ErrorCode::fault, "the kernel has overwritten what it printed");
    const Print& print = launch.prints[index];
    std::vector<PrintArgument> arguments;
    for (const Shape shape : print.arguments) {
      const std::span<const uint64_t> components = take(shape.components);
      arguments.push_back({shape.bits, {components.begin(), components.end()}});
    }
    std::string message;
    if (print.format) {
      format_print(message, PrintDialect::vulkan, *print.format, arguments, string_of);
      if (!message.ends_with('\n')) message += '\n';
    } else {
      format_print(message, PrintDialect::opencl, string_of(arguments[0]), std::span(arguments).subspan(1), string_of);
    }
    text += message;
  }
  return text;
}

}  // namespace spinir::backend::ptx
