#include "vtn/operands.h"

namespace spinir::vtn {
namespace {

using nir::RayQueryValue;

/// Payloads of rays, or data of callable shaders.
struct PayloadKind {
  Mode outgoing;
  Mode incoming;
  spv::StorageClass outgoing_class;
  spv::StorageClass incoming_class;
};

constexpr PayloadKind kRay = {Mode::ray_payload, Mode::ray_payload_in, spv::StorageClass::RayPayloadKHR,
                              spv::StorageClass::IncomingRayPayloadKHR};
constexpr PayloadKind kCallable = {Mode::callable_data, Mode::callable_data_in, spv::StorageClass::CallableDataKHR,
                                   spv::StorageClass::IncomingCallableDataKHR};

Def* payload(Translator& t, Id id, const PayloadKind& kind) {
  Def* deref = t.deref(t.pointer(id));
  require(deref->mode() == kind.outgoing || deref->mode() == kind.incoming, "the payload must be in ", kind.outgoing,
          " memory, not in ", deref->mode());
  return deref;
}

uint64_t location_key(spv::StorageClass storage, uint32_t location) {
  return uint64_t{static_cast<uint32_t>(storage)} << 32 | location;
}

void index_location(Translator& t, spv::Instruction declaration) {
  if (!declaration.is<spv::Variable>()) return;
  if (const spv::Annotation* location = t.module.find(declaration.result_id(), spv::Decoration::Location)) {
    t.located.try_emplace(location_key(declaration.as<spv::Variable>().storage_class(), location->value()),
                          declaration.result_id());
  }
}

/// Entry points may each have a variable at one location, so those of the one being translated come first.
void index_locations(Translator& t) {
  for (const spv::EntryPointInfo& entry : t.module.entry_points) {
    if (!t.slot(entry.function)) continue;
    for (const Id id : entry.interface) index_location(t, t.module.definition(id));
  }
  for (const spv::Instruction declaration : t.module.declarations()) index_location(t, declaration);
}

/// SPV_NV_ray_tracing names a payload by its location.
Def* located_payload(Translator& t, Id id, const PayloadKind& kind) {
  if (t.located.empty()) index_locations(t);
  const uint32_t location = t.literal(id);
  auto found = t.located.find(location_key(kind.outgoing_class, location));
  if (found == t.located.end()) found = t.located.find(location_key(kind.incoming_class, location));
  require(found != t.located.end(), "no ", kind.outgoing, " variable has location ", location);
  return payload(t, found->second, kind);
}

Def* scene(Translator& t, Id id) { return t.of_kind(id, TypeKind::acceleration_structure).def; }

Def* query(Translator& t, Id id) { return pointer_to(t, id, TypeKind::ray_query); }

struct QueryField {
  spv::Op opcode;
  RayQueryValue value;
  Shape shape;
  unsigned columns = 1;
};

const QueryField& field_of(spv::Op opcode) {
  using enum spv::Op;
  using enum RayQueryValue;
  static constexpr QueryField kFields[] = {
      {RayQueryGetRayTMinKHR, tmin, 32},
      {RayQueryGetRayFlagsKHR, flags, 32},
      {RayQueryGetWorldRayDirectionKHR, world_ray_direction, {32, 3}},
      {RayQueryGetWorldRayOriginKHR, world_ray_origin, {32, 3}},
      {RayQueryGetIntersectionCandidateAABBOpaqueKHR, candidate_aabb_opaque, 1},
      {RayQueryGetIntersectionTypeKHR, intersection_type, 32},
      {RayQueryGetIntersectionTKHR, t, 32},
      {RayQueryGetIntersectionInstanceCustomIndexKHR, instance_custom_index, 32},
      {RayQueryGetIntersectionInstanceIdKHR, instance_id, 32},
      {RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, instance_sbt_offset, 32},
      {RayQueryGetIntersectionGeometryIndexKHR, geometry_index, 32},
      {RayQueryGetIntersectionPrimitiveIndexKHR, primitive_index, 32},
      {RayQueryGetIntersectionBarycentricsKHR, barycentrics, {32, 2}},
      {RayQueryGetIntersectionFrontFaceKHR, front_face, 1},
      {RayQueryGetIntersectionObjectRayDirectionKHR, object_ray_direction, {32, 3}},
      {RayQueryGetIntersectionObjectRayOriginKHR, object_ray_origin, {32, 3}},
      {RayQueryGetIntersectionObjectToWorldKHR, object_to_world, {32, 3}, 4},
      {RayQueryGetIntersectionWorldToObjectKHR, world_to_object, {32, 3}, 4},
      {RayQueryGetIntersectionTriangleVertexPositionsKHR, triangle_vertex_positions, {32, 3}, 3},
  };
  return *std::ranges::find(kFields, opcode, &QueryField::opcode);
}

void define_field(Translator& t, spv::Instruction op, Id query_id, bool committed) {
  const QueryField& field = field_of(op.opcode());
  const Type* type = t.type(op.result_type_id());
  const Type* column = field.columns > 1 && type->element ? type->element : type;
  require(column->shape == field.shape && type->leaves == field.columns, "the ", field.value,
          " of a ray query cannot have type ", type);
  Def* deref = query(t, query_id);
  std::array<Def*, 4> columns;
  for (uint32_t i = 0; i < field.columns; ++i)
    columns[i] = t.b.rq_load(field.shape, deref, {field.value, committed, i});
  if (field.columns == 1) return t.define(op, columns[0]);
  t.define(op, std::span(columns).first(field.columns));
}

}  // namespace

void handle(Translator& t, OneOf<spv::TraceRayKHR, spv::TraceNV> op) {
  // A braced list is evaluated in order.
  t.b.emit(Op::trace_ray, {},
           {scene(t, op.accel()), t.uint32(op.ray_flags()), t.uint32(op.cull_mask()), t.uint32(op.sbt_offset()),
            t.uint32(op.sbt_stride()), t.uint32(op.miss_index()), float32(t, op.ray_origin(), 3),
            float32(t, op.ray_tmin()), float32(t, op.ray_direction(), 3), float32(t, op.ray_tmax()),
            op.is<spv::TraceNV>() ? located_payload(t, op.payload(), kRay) : payload(t, op.payload(), kRay)});
}

void handle(Translator& t, OneOf<spv::ExecuteCallableKHR, spv::ExecuteCallableNV> op) {
  Def* index = t.uint32(op.sbt_index());
  const Id data = op.callable_data();
  t.b.execute_callable(
      index, op.is<spv::ExecuteCallableNV>() ? located_payload(t, data, kCallable) : payload(t, data, kCallable));
}

void handle(Translator& t, spv::ReportIntersectionKHR op) {
  Def* distance = float32(t, op.hit());
  t.define(op, t.b.report_ray_intersection(distance, t.uint32(op.hit_kind())));
}

void handle(Translator& t, OneOf<spv::IgnoreIntersectionKHR, spv::IgnoreIntersectionNV>) {
  t.b.ignore_ray_intersection();
}

void handle(Translator& t, OneOf<spv::TerminateRayKHR, spv::TerminateRayNV>) { t.b.terminate_ray(); }

void handle(Translator& t, spv::ConvertUToAccelerationStructureKHR op) {
  const Type* type = t.type(op.result_type());
  require(type->is(TypeKind::acceleration_structure), "the result must be an acceleration structure, not ", type);
  Def* address = t.integer(op.accel()).def;
  if (address->shape == Shape(32, 2)) address = t.b.pack_64_2x32(address);
  require(address->shape == Shape(64), "the address must be one 64-bit or two 32-bit integers");
  t.define(op, t.b.int_to_ptr(type->shape, address));
}

void handle(Translator& t, spv::RayQueryInitializeKHR op) {
  t.b.emit(Op::rq_initialize, {},
           {query(t, op.ray_query()), scene(t, op.accel()), t.uint32(op.ray_flags()), t.uint32(op.cull_mask()),
            float32(t, op.ray_origin(), 3), float32(t, op.ray_t_min()), float32(t, op.ray_direction(), 3),
            float32(t, op.ray_t_max())});
}

void handle(Translator& t, spv::RayQueryProceedKHR op) { t.define(op, t.b.rq_proceed(query(t, op.ray_query()))); }

void handle(Translator& t, spv::RayQueryTerminateKHR op) { t.b.rq_terminate(query(t, op.ray_query())); }

void handle(Translator& t, spv::RayQueryConfirmIntersectionKHR op) {
  t.b.rq_confirm_intersection(query(t, op.ray_query()));
}

void handle(Translator& t, spv::RayQueryGenerateIntersectionKHR op) {
  Def* deref = query(t, op.ray_query());
  t.b.rq_generate_intersection(deref, float32(t, op.hit_t()));
}

void handle(Translator& t,
            OneOf<spv::RayQueryGetRayTMinKHR, spv::RayQueryGetRayFlagsKHR, spv::RayQueryGetWorldRayDirectionKHR,
                  spv::RayQueryGetWorldRayOriginKHR, spv::RayQueryGetIntersectionCandidateAABBOpaqueKHR>
                op) {
  define_field(t, op, op.ray_query(), false);
}

void handle(Translator& t,
            OneOf<spv::RayQueryGetIntersectionTypeKHR, spv::RayQueryGetIntersectionTKHR,
                  spv::RayQueryGetIntersectionInstanceCustomIndexKHR, spv::RayQueryGetIntersectionInstanceIdKHR,
                  spv::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR,
                  spv::RayQueryGetIntersectionGeometryIndexKHR, spv::RayQueryGetIntersectionPrimitiveIndexKHR,
                  spv::RayQueryGetIntersectionBarycentricsKHR, spv::RayQueryGetIntersectionFrontFaceKHR,
                  spv::RayQueryGetIntersectionObjectRayDirectionKHR, spv::RayQueryGetIntersectionObjectRayOriginKHR,
                  spv::RayQueryGetIntersectionObjectToWorldKHR, spv::RayQueryGetIntersectionWorldToObjectKHR,
                  spv::RayQueryGetIntersectionTriangleVertexPositionsKHR>
                op) {
  const uint32_t which = t.literal(op.intersection());
  require(which <= 1, "the intersection must be the candidate (0) or the committed one (1), not ", which);
  define_field(t, op, op.ray_query(), which == 1);
}

}  // namespace spinir::vtn
