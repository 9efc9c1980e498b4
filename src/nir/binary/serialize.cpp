// The order of the fields here, and of those in Numbering's records, is the format. deserialize.cpp mirrors it.

#include "nir/binary/envelope.h"
#include "nir/numbering.h"
#include "spinir/nir/binary.h"

namespace spinir::nir {
namespace {

class BodyWriter {
 public:
  BodyWriter(ByteWriter& out, const Numbering& numbering, const Function& function, Arena& scratch)
      : out_(out), numbering_(numbering), function_(function), body_(function, scratch) {}

  void write() {
    out_.put(function_.has_body() ? body_.of(function_.last_block) + 1 : 0);
    for (const Block& block : function_.blocks()) {
      size_t count = 0;
      for (const Instr* instr = block.first; instr; instr = instr->next) ++count;
      out_.put(count);
      if (block.first && block.first->op == Op::phi) slots_ = body_.sorted_slots(block);
      for (const Instr& instr : block.instrs()) write(instr);
      out_.put(block.exit, block.operand ? distance(block.operand) : 0);
      if (block.exit == Exit::enter) write(*block.target);
      if (block.exit == Exit::break_ || block.exit == Exit::continue_) out_.put(body_.of(block.target->head));
    }
  }

 private:
  // Most sources are near, so their distance takes one byte.
  uint32_t distance(const Def* def) const { return num_defs_ - body_.of(def); }

  void write(const Instr& instr) {
    const Location where = function_.location(instr);
    const bool has_extras = instr.flags != InstrFlags::none || instr.rounding != Rounding::none || where != Location{};
    out_.put(instr.op, instr.shape.bits, instr.shape.components << 1 | (has_extras ? 1 : 0));
    if (instr.is(OpProperty::variadic)) out_.put(instr.num_srcs);
    for (uint32_t i = 0; i < instr.num_srcs; ++i)
      out_.put(instr.op == Op::phi ? body_.of(instr.src(slots_[i])) : distance(instr.src(i)));
    if (instr.op == Op::load_const || instr.kind() == OpKind::alu) {
      for (const uint64_t word : instr.payload()) out_.put(word);
    }
    for_each_ref(instr, [&](auto* ref) { out_.put(numbering_.of(ref)); });
    for (const uint32_t index : instr.indices()) out_.put(index);
    if (has_extras) out_.put(instr.flags, instr.rounding, where.file, where.line, where.column, where.word_offset);
    if (!instr.shape.empty()) ++num_defs_;
  }

  void write(const Construct& construct) {
    out_.put(construct.kind, construct.arms.size(), construct.control, construct.control_values.size());
    for (const uint32_t value : construct.control_values) out_.put(value);
    out_.put(construct.cases.size());
    for (const SwitchCase& item : body_.sorted_cases(construct)) out_.put(item.value, item.arm);
  }

  ByteWriter& out_;
  const Numbering& numbering_;
  const Function& function_;
  BodyNumbering body_;
  std::span<const uint32_t> slots_;
  uint32_t num_defs_ = 0;
};

void put_variables(ByteWriter& out, const Numbering& numbering, std::span<Variable* const> variables) {
  out.put(variables.size());
  for (const Variable* variable : variables) {
    out.put(variable->name, variable->mode, variable->linkage);
    out.put(numbering.of(variable->type), numbering.of(variable->initializer));
    put_decorations(out, variable->decorations);
  }
}

void put_signature(ByteWriter& out, const Numbering& numbering, const Function& function) {
  out.put(function.name, function.linkage, function.control, numbering.of(function.return_type),
          function.params.size());
  for (const Param& param : function.params) {
    out.put(numbering.of(param.type), param.name);
    put_decorations(out, param.decorations);
  }
}

void put_entry_point(ByteWriter& out, const Numbering& numbering, const EntryPoint& entry) {
  out.put(entry.name, entry.stage, numbering.of(entry.function), entry.modes.size());
  for (const ModeSetting& setting : entry.modes) {
    out.put(setting.mode);
    for (const Constant* operand : setting.operands) out.put(numbering.of(operand));
  }
  out.put(entry.interface.size());
  for (const Variable* variable : entry.interface) out.put(numbering.of(variable));
}

}  // namespace

Vector<std::byte> serialize(const Shader& shader) {
  Arena scratch(shader.memory());
  const Numbering numbering(shader, scratch);
  ByteWriter out(shader.memory());
  out.bytes.resize(kEnvelopeBytes);
  out.put(shader.environment, shader.vulkan_memory_model, shader.types.pointer_bits, shader.files.size());
  for (const std::string_view file : shader.files) out.put(file);

  size_t num_variables = shader.variables.size();
  for (const Function* function : shader.functions) num_variables += function->locals.size();
  out.put(num_variables, shader.functions.size(), numbering.records().size());
  for (const std::span<const std::byte> record : numbering.records()) out.put_raw(record);
  put_variables(out, numbering, shader.variables);
  for (const Function* function : shader.functions) {
    put_signature(out, numbering, *function);
    put_variables(out, numbering, function->locals);
    BodyWriter(out, numbering, *function, scratch).write();
  }
  out.put(shader.entry_points.size());
  for (const EntryPoint* entry : shader.entry_points) put_entry_point(out, numbering, *entry);
  seal(out.bytes);
  return std::move(out.bytes);
}

}  // namespace spinir::nir
