#include "pipe/graph/frame.h"

#include "nir/lower/derefs.h"

namespace spinir::pipe::graph {

using nir::BaseType;
using nir::Mode;

void store(nir::Variable* variable, const Var& value) {
  Builder& b = value.builder();
  Def* stored = value.def();
  b.store(b.deref_var(variable), stored);
}

Var element_address(const Var& start, const Var& index, uint64_t stride) {
  return iadd(start, imul(resized(index, 64), stride));
}

Def* memory_at(const Var& address, const nir::Type* type, uint32_t align) {
  Builder& b = address.builder();
  return b.deref_cast(b.int_to_ptr(nir::Shape::pointer(Mode::global), address.def()), type, Mode::global, align);
}

Def* word_at(const Var& address, uint64_t offset, unsigned bits) {
  return memory_at(offset != 0 ? Var(iadd(address, offset)) : address, nir::scalar_type(nir::integer_type(bits)),
                   bits / 8);
}

Frame::Frame(nir::Shader& shader, Program& owner, uint32_t node)
    : program(owner),
      node_number(node),
      payload(shader.add_variable(Mode::shader_temp, nir::scalar_type(BaseType::uint32), "payload")),
      group_id(shader.add_variable(Mode::shader_temp, nir::vector_type(BaseType::uint32, 3), "group_id")) {
  add_arguments(shader);
}

// An entry point may use only one block of push constants, so the arguments become the last member of the one it has.
void Frame::add_arguments(nir::Shader& shader) {
  nir::lower_var_copies(shader, {Mode::push_const});
  std::vector<nir::Instr*> uses;
  nir::for_each_instr(shader, [&](nir::Instr& instr) {
    if (instr.op != nir::Op::deref_var || instr.mode() != Mode::push_const) return;
    nir::Variable* variable = instr.as<nir::DerefVar>().variable();
    require(variable->type->is(nir::TypeKind::struct_) && (!push_constants_ || push_constants_ == variable),
            "a node's push constants must be one block");
    push_constants_ = variable;
    uses.push_back(&instr);
  });
  shader.remove_variables([&](const nir::Variable* v) { return v->mode == Mode::push_const && v != push_constants_; });

  nir::Type block = push_constants_ ? *push_constants_->type : nir::Type{.kind = nir::TypeKind::struct_};
  arguments_offset = nir::align_up(block.size, sizeof(uint64_t));
  std::vector<nir::Member> members(block.members.begin(), block.members.end());
  members.push_back({shader.types.array(nir::scalar_type(BaseType::uint64), {kNumArguments}, {sizeof(uint64_t)}),
                     {arguments_offset},
                     "graph"});
  block.members = members;
  block.flags |= nir::TypeFlags::block | nir::TypeFlags::explicit_layout;
  const nir::Type* type = shader.types.intern(block);
  if (!push_constants_) push_constants_ = shader.add_variable(Mode::push_const, type, "arguments");
  push_constants_->type = type;
  for (nir::Instr* use : uses) use->set_type(type);
}

Var Frame::argument(Builder& b, Argument which, unsigned bits) const {
  Def* all = b.deref_struct(b.deref_var(push_constants_), push_constants_->type->members.size() - 1);
  return resized({b, b.load(b.deref_child(all, static_cast<uint32_t>(which)))}, bits);
}

Var Frame::record(const Var& queue) const {
  const Var first = iadd(argument(queue.builder(), Argument::scratch, 64), record_offset(0));
  return element_address(first, queue, sizeof(QueueRecord));
}

Var Frame::invocation(Builder& b) const {
  return node().packing != 1 ? number(b, 0) : Var(b, b.load_local_invocation_index());
}

void Frame::fault_if(const Var& condition, const Var& value, const Var& limit, Fault::Describe describe) {
  Builder& b = condition.builder();
  Error place(ErrorCode::fault, {});
  if (b.location.word_offset != 0) place.word_offset = b.location.word_offset;
  if (b.location.file != 0) place.file = b.shader().files[b.location.file - 1];
  place.line = b.location.line;
  place.column = b.location.column;
  program.faults.push_back({node_number, std::move(place), std::move(describe)});
  node().can_fault = true;

  push_if(condition);
  const Var status = argument(b, Argument::scratch, 64);
  Def* word = word_at(status, offsetof(Status, fault));
  Def* none = b.imm32(0);
  const Var earlier(b, b.deref_atomic_swap(word, none, b.imm32(program.faults.size()),
                                           {.atomic_op = nir::AtomicOp::cmpxchg, .memory_scope = nir::Scope::device}));
  push_if(ieq(earlier, 0));
  const auto put = [&](uint64_t offset, const Var& detail) {
    Def* stored = detail.def();
    b.store(word_at(status, offset), stored);
  };
  put(offsetof(Status, value), value);
  put(offsetof(Status, limit), limit);
  put(offsetof(Status, payload), load(b, payload));
  const Var group = load(b, group_id);
  for (unsigned i = 0; i < 3; ++i) put(offsetof(Status, group) + i * sizeof(uint32_t), group[i]);
  put(offsetof(Status, invocation), invocation(b));
  b.pop();
  b.pop();
}

}  // namespace spinir::pipe::graph
