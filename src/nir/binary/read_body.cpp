#include <algorithm>

#include "nir/binary/shader_reader.h"
#include "nir/validate/rules.h"
#include "spinir/nir/builder.h"

namespace spinir::nir {
namespace {

class BodyReader {
 public:
  BodyReader(ShaderReader& reader, Function& function, uint32_t num_blocks)
      : reader_(reader),
        in_(reader.in),
        function_(function),
        b_(function),
        entered_(reader.scratch.array<Construct*>(num_blocks)) {}

  void read() {
    for (Construct*& entered : entered_) {
      require(!is_finished_, "a block follows the end of the function");
      Block& block = *b_.cursor.block;
      for (uint32_t left = in_.count(); left != 0; --left) block.insert(read_instr());
      entered = read_exit(block);
    }
    require(is_finished_, "the function does not end");
    for (const auto& [src, number] : phi_srcs_) {
      require(number < defs_.size(), "a phi's source is not defined");
      *src = defs_[number];
    }
  }

 private:
  Def* earlier_def() {
    const auto distance = in_.get<uint32_t>();
    require(distance <= defs_.size(), "a source is not defined");
    return distance == 0 ? nullptr : defs_[defs_.size() - distance];
  }

  Instr* read_instr() {
    const auto op = in_.get<Op>();
    require(static_cast<unsigned>(op) < kNumOps, "there is no such op");
    const OpInfo& info = op_info(op);
    const auto bits = in_.get<uint8_t>();
    const auto components_and_flag = in_.get<uint8_t>();
    const Shape shape(bits, components_and_flag >> 1);
    const uint32_t num_srcs = has(info.properties, OpProperty::variadic) ? in_.count() : info.num_srcs;
    require(op != Op::vec || num_srcs <= kMaxComponents, "a vec has too many sources");

    Instr* instr = function_.create_instr(op, shape, num_srcs, payload_words(op, shape, num_srcs));
    for (Def*& src : instr->srcs()) {
      if (op == Op::phi) {
        phi_srcs_.emplace_back(&src, in_.get<uint32_t>());
      } else {
        src = earlier_def();
      }
    }
    read_payload(*instr);
    if ((components_and_flag & 1) != 0) {
      Location where;
      in_.fill(instr->flags, instr->rounding, where.file, where.line, where.column, where.word_offset);
      if (where != Location{}) function_.set_location(*instr, where);
    }
    if (!shape.empty()) defs_.push_back(instr);
    return instr;
  }

  void read_payload(Instr& instr) {
    const bool is_words = instr.op == Op::load_const || instr.kind() == OpKind::alu;
    for (uint64_t& word : instr.payload()) word = is_words ? in_.get<uint64_t>() : 0;
    for (unsigned i = 0; i < instr.info().num_refs; ++i)
      instr.refs()[i] = const_cast<void*>(read_ref(instr.info().refs[i]));
    for (uint32_t& index : instr.indices()) in_.fill(index);
  }

  const void* read_ref(RefKind kind) {
    if (kind == RefKind::type) return reader_.type();
    if (kind == RefKind::variable) return reader_.variable();
    if (kind == RefKind::callee) return reader_.function();
    return reader_.constant();
  }

  // Moves on to the next block, and returns the construct that this one enters, if any.
  Construct* read_exit(const Block& block) {
    const auto exit = in_.get<Exit>();
    Def* operand = earlier_def();
    if (exit == Exit::enter) return read_construct(operand);
    if (exit == Exit::break_) b_.jump_break(read_target(false));
    if (exit == Exit::continue_) b_.jump_continue(read_target(true));
    if (exit == Exit::return_) b_.jump_return(operand);
    if (exit == Exit::unreachable) b_.jump_unreachable();
    if (!block.parent) {
      is_finished_ = true;
    } else if (block.arm + 1 < block.parent->arms.size()) {
      b_.next_arm();
    } else {
      b_.pop();
    }
    return nullptr;
  }

  Construct* read_target(bool needs_loop) {
    const auto head = in_.get<uint32_t>();
    Construct* target = head < entered_.size() ? entered_[head] : nullptr;
    require(target && (!needs_loop || target->is(ConstructKind::loop)), "a jump has no target");
    return target;
  }

  Construct* read_construct(Def* operand) {
    const auto kind = in_.get<ConstructKind>();
    const auto arms = in_.get<uint32_t>();
    require(arms != 0 && uint64_t{function_.num_blocks} + arms < entered_.size(), "there are too many blocks");
    Construct* construct = push(kind, operand, arms);
    in_.fill(construct->control);
    const std::span<uint32_t> values = reader_.shader.arena.array<uint32_t>(in_.count());
    for (uint32_t& value : values) in_.fill(value);
    construct->control_values = values;
    construct->cases = reader_.shader.arena.array<SwitchCase>(in_.count());
    for (SwitchCase& item : construct->cases) in_.fill(item.value, item.arm);
    return construct;
  }

  Construct* push(ConstructKind kind, Def* operand, uint32_t arms) {
    if (kind == ConstructKind::if_) return b_.push_if(operand);
    if (kind == ConstructKind::switch_) return b_.push_switch(operand, {}, arms);
    return kind == ConstructKind::loop ? b_.push_loop() : b_.push_scope();
  }

  ShaderReader& reader_;
  ByteReader& in_;
  Function& function_;
  Builder b_;
  std::span<Construct*> entered_;  // By the number of the head.
  Vector<Def*> defs_{&reader_.scratch};
  Vector<std::pair<Def**, uint32_t>> phi_srcs_{&reader_.scratch};
  bool is_finished_ = false;
};

}  // namespace

void read_body(ShaderReader& reader, Function& function) {
  if (const uint32_t num_blocks = reader.in.count()) BodyReader(reader, function, num_blocks).read();
}

}  // namespace spinir::nir
