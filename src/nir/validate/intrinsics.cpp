#include "nir/op_ranges.h"
#include "nir/validate/rules.h"
#include "spinir/nir/views.h"

namespace spinir::nir {
namespace {

// The value that a load, store or atomic moves.
Shape accessed_shape(const Instr& instr, unsigned stored_src) {
  return instr.shape.empty() ? instr.src(stored_src)->shape : instr.shape;
}

void check_leaf_access(const Instr& instr) {
  const Type* type = instr.src(0)->type();
  const Shape shape = accessed_shape(instr, 1);
  require(type->is_leaf(), "no def holds a value of type ", type);
  require(shape == type->shape, "a value of type ", type, " has the shape ", type->shape, ", not ", shape);
}

void check_atomic_op(const Instr& instr, AtomicOp op) {
  const bool compares = instr.info().srcs[instr.num_srcs - 2].kind == OperandKind::same;
  require(compares || op != AtomicOp::cmpxchg, "cmpxchg needs a value to compare with");
  require(instr.bit_size() >= (op >= AtomicOp::fadd ? 16 : 8), "the value is too narrow for an atomic ", op);
}

void check_reduction(const Instr& instr, Op op) {
  const bool is_float_op = op == Op::fadd || op == Op::fmul || op == Op::fmin || op == Op::fmax;
  require(is_float_op || has(op_info(op).properties, OpProperty::associative), op, " cannot combine a group's values");
  check_alu_sizes(op, instr.shape, std::array{instr.shape, instr.shape});
}

// The rules that go with an index, whatever the op.
void check_indices(const Instr& instr) {
  for (unsigned i = 0; i < instr.info().num_indices; ++i) {
    const Index index = instr.info().indices[i];
    const uint32_t value = instr.indices()[i];
    if (index == Index::write_mask) {
      require(value <= bit_mask(stored_value(instr)->num_components()), "the write mask is wider than the value");
      require(value != 0, "the write mask is empty");
    }
    if (index == Index::atomic_op) check_atomic_op(instr, static_cast<AtomicOp>(value));
    if (index == Index::reduction_op) check_reduction(instr, static_cast<Op>(value));
  }
}

void check_memory(TypeTable& types, const Instr& instr) {
  switch (instr.op) {
    case Op::load_deref:
    case Op::store_deref:
    case Op::deref_atomic_load:
    case Op::deref_atomic_store:
    case Op::deref_atomic:
    case Op::deref_atomic_swap:
    case Op::interp_deref_at_centroid:
    case Op::interp_deref_at_sample:
    case Op::interp_deref_at_offset:
    case Op::interp_deref_at_vertex: return check_leaf_access(instr);
    case Op::copy_deref:
      return require(types.same_shape(instr.src(0)->type(), instr.src(1)->type()), "the types ", instr.src(0)->type(),
                     " and ", instr.src(1)->type(), " differ in more than layout");
    case Op::deref_buffer_array_length: pointee(instr, 0, TypeKind::array); return;
    case Op::buffer_pointer: pointee(instr, 0, TypeKind::buffer); return;
    case Op::ptr_equal:
    case Op::ptr_diff: return require(instr.src(0)->shape == instr.src(1)->shape, "the pointers must have one mode");
    default:
      if (is_between(instr.op, Op::load_ssbo, Op::load_kernel_input))
        require(accessed_shape(instr, 0).bits >= 8, "memory with offsets holds no booleans");
  }
}

// What rq_load gives, and how many columns it can choose from.
std::pair<Shape, uint32_t> ray_query_result(RayQueryValue value) {
  using enum RayQueryValue;
  if (value == candidate_aabb_opaque || value == front_face) return {1, 1};
  if (value == barycentrics) return {{32, 2}, 1};
  if (value == object_to_world || value == world_to_object) return {{32, 3}, 4};
  if (value == triangle_vertex_positions) return {{32, 3}, 3};
  const bool is_ray = value == world_ray_direction || value == world_ray_origin || value == object_ray_direction ||
                      value == object_ray_origin;
  return {{32, is_ray ? 3U : 1U}, 1};
}

void check_rays(const Instr& instr) {
  if (is_between(instr.op, Op::rq_initialize, Op::rq_load)) pointee(instr, 0, TypeKind::ray_query);
  if (instr.op == Op::trace_ray) pointee(instr, 0, TypeKind::acceleration_structure);
  if (instr.op == Op::rq_initialize) pointee(instr, 1, TypeKind::acceleration_structure);
  if (const auto* load = instr.try_as<RqLoad>()) {
    const auto [shape, columns] = ray_query_result(load->ray_query_value());
    require(instr.shape == shape, "the result must be ", shape);
    require(load->column() < columns, "there is no column ", load->column());
  }
  if (instr.op == Op::load_object_to_world || instr.op == Op::load_world_to_object)
    require(*instr.find(Index::column) < 4, "the matrix has four columns");
  if (instr.op == Op::load_hit_triangle_vertex_positions)
    require(*instr.find(Index::column) < 3, "a triangle has three vertices");
}

void check_payloads(const Instr& instr) {
  if (instr.op == Op::launch_mesh_workgroups)
    require(instr.num_srcs == 1 || (instr.num_srcs == 2 && instr.src(1)->is_deref()), "the payload must be one deref");
  if (instr.op == Op::allocate_node_payloads || instr.op == Op::is_node_payload_valid)
    require(instr.type()->is(TypeKind::payload_array), "the type must be a payload array");
  if (instr.op == Op::enqueue_node_payloads || instr.op == Op::node_payload_array_length)
    pointee(instr, 0, TypeKind::payload_array);
}

void check_values(const Function& function, const Instr& instr) {
  if (const auto* load = instr.try_as<LoadParam>()) {
    require(load->param_idx() < function.params.size(), "the function has no parameter ", load->param_idx());
    const Type* type = function.params[load->param_idx()].type;
    require(instr.shape == type->shape, "the parameter has the type ", type);
  } else if (const auto* spec = instr.try_as<LoadSpecConstant>()) {
    require(spec->constant()->is_open(), "the constant must be open");
    require(instr.shape == spec->constant()->type->shape, "the constant has the type ", spec->constant()->type);
  } else if (const auto* print = instr.try_as<DebugPrintf>()) {
    require(print->constant()->type->is(TypeKind::void_), "the format must be a string");
  } else if (instr.op == Op::load_reg || instr.op == Op::store_reg) {
    const Def* reg = instr.srcs().back();
    require(reg->op == Op::decl_reg && reg->shape == accessed_shape(instr, 0), "it needs a decl_reg of its shape");
  }
}

}  // namespace

void check_intrinsic(const Function& function, const Instr& instr) {
  check_indices(instr);
  check_values(function, instr);
  check_memory(function.shader.types, instr);
  check_rays(instr);
  check_payloads(instr);
  check_image_intrinsic(instr);
  check_cooperative_matrix_intrinsic(instr);
}

}  // namespace spinir::nir
