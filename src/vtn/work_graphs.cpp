#include "vtn/operands.h"

// SPV_AMDX_shader_enqueue, revision 2.
namespace spinir::vtn {
namespace {

using nir::AttributeKey;

Def* payloads(Translator& t, Id id) {
  Def* deref = pointer_to(t, id, TypeKind::payload_array);
  require(deref->mode() == Mode::node_payload, "payloads must be in node_payload memory, not in ", deref->mode());
  return deref;
}

const Type* output_type(const Type* type) {
  require(type && type->is(TypeKind::payload_array), "the type must be an OpTypeNodePayloadArrayAMDX");
  require(type->attribute(AttributeKey::node_name) != nullptr, "the type of an output lacks PayloadNodeNameAMDX");
  return type;
}

}  // namespace

void handle(Translator& t, spv::AllocateNodePayloadsAMDX op) {
  const Type* pointer = t.type(op.result_type());
  require(pointer->is(TypeKind::pointer) && pointer->mode == Mode::node_payload,
          "the result must point into node_payload memory, but its type is ", pointer);
  const Type* type = output_type(pointer->element);
  require(type->attribute(AttributeKey::node_array_size) || type->attribute(AttributeKey::node_sparse),
          "an output that is not sparse needs PayloadNodeArraySizeAMDX");
  const nir::Scope visibility = t.scope(op.visibility());
  require(visibility == nir::Scope::invocation || visibility == nir::Scope::workgroup,
          "the visibility of payloads must be invocation or workgroup, not ", visibility);
  Def* count = t.uint32(op.payload_count());
  t.define(op, t.b.allocate_node_payloads(pointer->shape, count, t.uint32(op.node_index()), type, {visibility}));
}

void handle(Translator& t, spv::EnqueueNodePayloadsAMDX op) {
  Def* deref = payloads(t, op.payload_array());
  require(!nir::deref_variable(deref), "only the result of OpAllocateNodePayloadsAMDX can be enqueued");
  t.b.enqueue_node_payloads(deref);
}

void handle(Translator& t, spv::NodePayloadArrayLengthAMDX op) {
  require(t.type(op.result_type()) == nir::scalar_type(BaseType::uint32),
          "the result must be a 32-bit unsigned integer");
  t.define(op, t.b.node_payload_array_length(payloads(t, op.payload_array())));
}

void handle(Translator& t, spv::IsNodePayloadValidAMDX op) {
  const Type* type = output_type(t.type(op.payload_type()));
  t.define(op, t.b.is_node_payload_valid(t.uint32(op.node_index()), type));
}

void handle(Translator& t, spv::FinishWritingNodePayloadAMDX op) {
  Def* deref = payloads(t, op.payload());
  require(has(deref->type()->element->flags, nir::TypeFlags::track_finish_writing),
          "the payload lacks TrackFinishWritingAMDX");
  require(deref->op != nir::Op::deref_cast || deref->src(0)->op != nir::Op::allocate_node_payloads,
          "only a node's input can be finished");
  t.define(op, t.b.finish_writing_node_payload(deref));
}

}  // namespace spinir::vtn
