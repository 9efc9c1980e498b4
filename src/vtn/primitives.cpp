#include "vtn/operands.h"

// What geometry, task and mesh shaders emit.
namespace spinir::vtn {
namespace {

/// A module may write packed indices without declaring the array that they go to.
nir::Variable* add_primitive_indices(Translator& t) {
  nir::EntryPoint& entry = t.shader.entry_point();
  const nir::ModeSetting* primitives = entry.find(nir::ExecutionMode::output_primitives);
  require(primitives != nullptr, "the entry point lacks OutputPrimitivesNV");
  const uint64_t corners = entry.find(nir::ExecutionMode::output_triangles) ? 3
                           : entry.find(nir::ExecutionMode::output_lines)   ? 2
                                                                            : 1;
  const uint64_t length = corners * primitives->operands[0]->value;
  require(length != 0 && length <= UINT32_MAX, "a mesh cannot have ", length, " indices");
  const Type* type = t.types.array(nir::scalar_type(BaseType::uint32), {static_cast<uint32_t>(length)});
  nir::Variable* indices = t.shader.add_variable(Mode::shader_out, type);
  indices->decorations.builtin = nir::Builtin::primitive_indices;
  entry.interface.push_back(indices);
  return indices;
}

nir::Variable* find_primitive_indices(Translator& t) {
  for (const spv::Instruction declaration : t.module.declarations()) {
    if (!declaration.is<spv::Variable>()) continue;
    const spv::Annotation* builtin = t.module.find(declaration.result_id(), spv::Decoration::BuiltIn);
    if (builtin && builtin->value() == static_cast<uint32_t>(spv::BuiltIn::PrimitiveIndicesNV))
      return t.variable(declaration.result_id());
  }
  return add_primitive_indices(t);
}

}  // namespace

void handle(Translator& t, spv::EmitVertex) { t.b.emit_vertex(); }

void handle(Translator& t, spv::EndPrimitive) { t.b.end_primitive(); }

void handle(Translator& t, spv::EmitStreamVertex op) { t.b.emit_vertex({t.literal(op.stream())}); }

void handle(Translator& t, spv::EndStreamPrimitive op) { t.b.end_primitive({t.literal(op.stream())}); }

void handle(Translator& t, spv::SetMeshOutputsEXT op) {
  Def* vertices = t.uint32(op.vertex_count());
  t.b.set_mesh_outputs(vertices, t.uint32(op.primitive_count()));
}

void handle(Translator& t, spv::EmitMeshTasksEXT op) {
  Def* x = t.uint32(op.group_count_x());
  Def* y = t.uint32(op.group_count_y());
  Def* z = t.uint32(op.group_count_z());
  Def* payload = op.payload() != 0 ? t.deref(t.pointer(op.payload())) : nullptr;
  require(!payload || payload->mode() == Mode::task_payload, "the payload must be in task_payload memory");
  t.b.launch_mesh_workgroups(t.b.vec({x, y, z}), std::span(&payload, payload ? 1 : 0));
}

void handle(Translator& t, spv::WritePackedPrimitiveIndices4x8NV op) {
  if (!t.primitive_indices) t.primitive_indices = find_primitive_indices(t);
  const Type* type = t.primitive_indices->type;
  require(t.primitive_indices->mode == Mode::shader_out && type->is(TypeKind::array) &&
              type->element->shape == Shape(32) && is_integer(type->element->base),
          "PrimitiveIndicesNV must be an output array of 32-bit integers");
  Def* array = t.b.deref_var(t.primitive_indices);
  Def* offset = t.uint32(op.index_offset());
  Def* packed = t.uint32(op.packed_indices());
  Def* byte = t.b.imm32(8);
  for (uint32_t i = 0; i < 4; ++i) {
    Def* element = t.b.deref_array(array, t.b.iadd(offset, t.b.imm32(i)));
    t.b.store(element, t.b.ubitfield_extract(packed, t.b.imm32(8 * i), byte));
  }
}

}  // namespace spinir::vtn
