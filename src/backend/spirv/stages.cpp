// What belongs to one kind of stage: fragments, primitives, rays and work graphs. Also diagnostics.

#include "backend/spirv/emitter.h"

namespace spinir::backend::spirv {
namespace {

using Glsl = spv::glsl::Op;

// OpKill leaves open whether the invocation runs on as a helper.
Id emit_terminate(Emitter& e, const Instr&, const Rule&) {
  const bool is_exact = e.features.has_version(6) || e.features.is_listed("SPV_KHR_terminate_invocation");
  return e.writer.effect(is_exact ? spv::Op::TerminateInvocation : spv::Op::Kill, {});
}

Id emit_interpolate(Emitter& e, const Instr& instr, const Rule&) {
  const Id input = e.pointer(instr.src(0));
  if (instr.op == Op::interp_deref_at_vertex) {
    e.features.require_extension(name_of(spv::ExtendedSet::amd_vertex), "InterpolateAtVertexAMD");
    return e.writer.pure(spv::Op::ExtInst,
                         {pointee_of(input), e.writer.import(spv::ExtendedSet::amd_vertex),
                          spv::amd_vertex::Op::InterpolateAtVertexAMD, input, e.unsigned_integer(instr.src(1))});
  }
  e.features.require(Capability::InterpolationFunction, name_of(instr.op));
  if (instr.op == Op::interp_deref_at_centroid) return e.glsl(Glsl::InterpolateAtCentroid, {pointee_of(input), input});
  if (instr.op == Op::interp_deref_at_sample)
    return e.glsl(Glsl::InterpolateAtSample, {pointee_of(input), input, e.integer(instr.src(1))});
  return e.glsl(Glsl::InterpolateAtOffset, {pointee_of(input), input, e.floating(instr.src(1))});
}

Id emit_to_stream(Emitter& e, const Instr& instr, const Rule& rule) {
  const uint32_t stream = *instr.find(nir::Index::stream_id);
  if (stream == 0 && !e.uses_streams) return e.writer.effect(rule.opcode, {});
  return e.writer.effect(instr.op == Op::emit_vertex ? spv::Op::EmitStreamVertex : spv::Op::EndStreamPrimitive,
                         {e.types.index(stream)});
}

Id emit_mesh_tasks(Emitter& e, const Instr& instr, const Rule& rule) {
  OperandList operands;
  for (unsigned i = 0; i < 3; ++i) operands.add(e.swizzled(instr.src(0), nir::Swizzle::splat(i), 1, BaseType::uint32));
  if (instr.num_srcs > 1) operands.add(e.pointer(instr.src(1)));
  return e.writer.effect(rule.opcode, operands);
}

// SPV_NV_ray_tracing names a payload by its location.
Id emit_with_payload(Emitter& e, const Instr& instr, const Rule& rule) {
  const Id call = emit_plain(e, instr, rule);
  if (!e.features.is_declared(Capability::RayTracingNV)) return call;
  const nir::Variable* payload = nir::deref_variable(instr.srcs().back());
  const auto location = payload ? payload->decorations.get(nir::Field::location) : std::nullopt;
  if (!location) refuse("SPV_NV_ray_tracing needs a payload with a location");
  call->op = instr.op == Op::trace_ray ? spv::Op::TraceNV : spv::Op::ExecuteCallableNV;
  e.writer.keep(call->operands().back().id());
  call->operands().back() = e.types.index(*location);
  return call;
}

Id emit_end_of_hit(Emitter& e, const Instr& instr, const Rule& rule) {
  if (!e.features.is_declared(Capability::RayTracingNV)) return e.writer.effect(rule.opcode, {});
  e.writer.effect(instr.op == Op::terminate_ray ? spv::Op::TerminateRayNV : spv::Op::IgnoreIntersectionNV, {});
  return e.writer.effect(spv::Op::Unreachable, {});
}

struct QueryField {
  spv::Op opcode;
  BaseType base;
};

QueryField field_of(nir::RayQueryValue value) {
  using enum spv::Op;
  using enum nir::BaseType;
  constexpr std::array<QueryField, nir::kNumRayQueryValues> kFields = {{
      {RayQueryGetRayTMinKHR, float32},
      {RayQueryGetRayFlagsKHR, uint32},
      {RayQueryGetWorldRayDirectionKHR, float32},
      {RayQueryGetWorldRayOriginKHR, float32},
      {RayQueryGetIntersectionCandidateAABBOpaqueKHR, bool_},
      {RayQueryGetIntersectionTypeKHR, uint32},
      {RayQueryGetIntersectionTKHR, float32},
      {RayQueryGetIntersectionInstanceCustomIndexKHR, uint32},
      {RayQueryGetIntersectionInstanceIdKHR, uint32},
      {RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, uint32},
      {RayQueryGetIntersectionGeometryIndexKHR, uint32},
      {RayQueryGetIntersectionPrimitiveIndexKHR, uint32},
      {RayQueryGetIntersectionBarycentricsKHR, float32},
      {RayQueryGetIntersectionFrontFaceKHR, bool_},
      {RayQueryGetIntersectionObjectRayDirectionKHR, float32},
      {RayQueryGetIntersectionObjectRayOriginKHR, float32},
      {RayQueryGetIntersectionObjectToWorldKHR, float32},
      {RayQueryGetIntersectionWorldToObjectKHR, float32},
      {RayQueryGetIntersectionTriangleVertexPositionsKHR, float32},
  }};
  return kFields[static_cast<unsigned>(value)];
}

Id emit_query_load(Emitter& e, const Instr& instr, const Rule&) {
  using enum nir::RayQueryValue;
  const auto& load = instr.as<nir::RqLoad>();
  const nir::RayQueryValue value = load.ray_query_value();
  const auto [opcode, base] = field_of(value);
  const Id column = e.types.vector_type(base, load.num_components());
  const Id type = value == triangle_vertex_positions ? e.writer.declare(spv::Op::TypeArray, {column, e.types.index(3)})
                  : value >= object_to_world         ? e.types.matrix_type(column, 4)
                                                     : column;
  OperandList operands{type, e.pointer(load.query())};
  if (value >= intersection_type) operands.add(e.types.index(load.committed() ? 1 : 0));
  if (type == column) return e.writer.read(opcode, operands);
  return e.writer.pure(spv::Op::CompositeExtract, {column, e.read_once(opcode, operands), load.column()});
}

Id emit_allocate_payloads(Emitter& e, const Instr& instr, const Rule& rule) {
  const auto& allocate = instr.as<nir::AllocateNodePayloads>();
  return e.writer.effect(
      rule.opcode, {e.types.pointer_type(Mode::node_payload, allocate.type()), e.scope(allocate.execution_scope()),
                    e.unsigned_integer(allocate.count()), e.unsigned_integer(allocate.node())});
}

Id emit_payload_valid(Emitter& e, const Instr& instr, const Rule& rule) {
  return e.writer.read(rule.opcode, {e.types.vector_type(BaseType::bool_), e.types.type(instr.type()),
                                     e.unsigned_integer(instr.src(0))});
}

Id emit_clock(Emitter& e, const Instr& instr, const Rule& rule) {
  const auto scope = instr.as<nir::ShaderClock>().memory_scope() >= nir::Scope::queue_family ? spv::Scope::Device
                                                                                             : spv::Scope::Subgroup;
  return e.writer.effect(rule.opcode,
                         {e.types.vector_type(BaseType::uint32, 2), e.types.uint32(static_cast<uint32_t>(scope))});
}

// The type that the next conversion of a format wants. It moves past that conversion.
BaseType next_conversion(std::string_view& format, const Def* argument) {
  size_t at = format.find('%');
  while (at != format.npos && format.substr(at).starts_with("%%")) at = format.find('%', at + 2);
  at = format.find_first_of("diouxXaAeEfFgGp", at);
  const char letter = at != format.npos ? format[at] : 'u';
  format.remove_prefix(at != format.npos ? at + 1 : format.size());
  const bool is_real = std::string_view("aAeEfFgG").find(letter) != format.npos && argument->bit_size() >= 16;
  return is_real ? nir::float_type(argument->bit_size())
                 : nir::integer_type(argument->bit_size(), letter == 'd' || letter == 'i');
}

Id non_semantic(Emitter& e, spv::ExtendedSet set) {
  if (!e.features.has_version(6)) e.features.require_extension("SPV_KHR_non_semantic_info", name_of(set));
  return e.writer.import(set);
}

Id emit_debug_printf(Emitter& e, const Instr& instr, const Rule&) {
  std::string_view format = instr.as<nir::DebugPrintf>().constant()->text;
  e.print_budget.spend(format.size());
  Vector<Operand> operands({e.types.void_type(), non_semantic(e, spv::ExtendedSet::debug_printf),
                            spv::debug_printf::Op::DebugPrintf, e.writer.string(format)},
                           &e.arena);
  for (const Def* argument : instr.srcs()) operands.emplace_back(e.value(argument, next_conversion(format, argument)));
  return e.writer.effect(spv::Op::ExtInst, Operands(operands));
}

Id emit_debug_break(Emitter& e, const Instr&, const Rule&) {
  return e.writer.effect(spv::Op::ExtInst, {e.types.void_type(), non_semantic(e, spv::ExtendedSet::debug_break),
                                            spv::debug_break::Op::DebugBreak});
}

Id emit_abort(Emitter& e, const Instr& instr, const Rule& rule) {
  const Id message = e.pointer(instr.src(0));
  return e.writer.effect(rule.opcode, {e.types.type(instr.src(0)->type(), Form::laid_out),
                                       e.writer.read(spv::Op::Load, {pointee_of(message), message})});
}

// A promise is only a hint.
Id emit_assume(Emitter& e, const Instr& instr, const Rule& rule) {
  return e.features.is_listed(Capability::ExpectAssumeKHR) ? emit_plain(e, instr, rule) : nullptr;
}

using enum spv::Op;

constexpr Rule kRules[] = {
    {Op::ddx, emit_plain, DPdx, "f:f"},
    {Op::ddy, emit_plain, DPdy, "f:f"},
    {Op::ddx_fine, emit_plain, DPdxFine, "f:f"},
    {Op::ddy_fine, emit_plain, DPdyFine, "f:f"},
    {Op::ddx_coarse, emit_plain, DPdxCoarse, "f:f"},
    {Op::ddy_coarse, emit_plain, DPdyCoarse, "f:f"},
    {Op::interp_deref_at_centroid, emit_interpolate},
    {Op::interp_deref_at_sample, emit_interpolate},
    {Op::interp_deref_at_offset, emit_interpolate},
    {Op::interp_deref_at_vertex, emit_interpolate},
    {Op::terminate, emit_terminate},
    {Op::demote, emit_plain, DemoteToHelperInvocation, "-:"},
    {Op::is_helper_invocation, emit_plain, IsHelperInvocationEXT, "b:"},
    {Op::begin_invocation_interlock, emit_plain, BeginInvocationInterlockEXT, "-:"},
    {Op::end_invocation_interlock, emit_plain, EndInvocationInterlockEXT, "-:"},

    {Op::emit_vertex, emit_to_stream, EmitVertex},
    {Op::end_primitive, emit_to_stream, EndPrimitive},
    {Op::set_mesh_outputs, emit_plain, SetMeshOutputsEXT, "-:uu"},
    {Op::launch_mesh_workgroups, emit_mesh_tasks, EmitMeshTasksEXT},

    {Op::trace_ray, emit_with_payload, TraceRayKHR, "-:huuuuuffffp"},
    {Op::execute_callable, emit_with_payload, ExecuteCallableKHR, "-:up"},
    {Op::report_ray_intersection, emit_plain, ReportIntersectionKHR, "b:fu"},
    {Op::ignore_ray_intersection, emit_end_of_hit, IgnoreIntersectionKHR},
    {Op::terminate_ray, emit_end_of_hit, TerminateRayKHR},
    {Op::rq_initialize, emit_plain, RayQueryInitializeKHR, "-:phuuffff"},
    {Op::rq_proceed, emit_plain, RayQueryProceedKHR, "b:p"},
    {Op::rq_terminate, emit_plain, RayQueryTerminateKHR, "-:p"},
    {Op::rq_generate_intersection, emit_plain, RayQueryGenerateIntersectionKHR, "-:pf"},
    {Op::rq_confirm_intersection, emit_plain, RayQueryConfirmIntersectionKHR, "-:p"},
    {Op::rq_load, emit_query_load},

    {Op::allocate_node_payloads, emit_allocate_payloads, AllocateNodePayloadsAMDX},
    {Op::enqueue_node_payloads, emit_plain, EnqueueNodePayloadsAMDX, "-:p"},
    {Op::node_payload_array_length, emit_plain, NodePayloadArrayLengthAMDX, "u:p"},
    {Op::is_node_payload_valid, emit_payload_valid, IsNodePayloadValidAMDX},
    {Op::finish_writing_node_payload, emit_plain, FinishWritingNodePayloadAMDX, "b:p"},

    {Op::shader_clock, emit_clock, ReadClockKHR},
    {Op::debug_printf, emit_debug_printf},
    {Op::debug_break, emit_debug_break},
    {Op::abort, emit_abort, AbortKHR},
    {Op::assume, emit_assume, AssumeTrueKHR, "-:b"},
};

}  // namespace

std::span<const Rule> stage_rules() { return kRules; }

}  // namespace spinir::backend::spirv
