#include <array>

#include "nir/node_map.h"
#include "nir/validate/rules.h"

namespace spinir::nir {
namespace {

constexpr AttributeKey kRows = AttributeKey::rows;
constexpr AttributeKey kColumns = AttributeKey::columns;

const Type* matrix(const Instr& instr, unsigned i) { return pointee(instr, i, TypeKind::cooperative_matrix); }
Shape element(const Instr& instr, unsigned i) { return matrix(instr, i)->element->shape; }

// Open sizes need only agree once they are specialised.
void check_size(const Instr& instr, unsigned a, AttributeKey a_key, unsigned b, AttributeKey b_key) {
  const Constant* first = matrix(instr, a)->attribute(a_key);
  const Constant* second = matrix(instr, b)->attribute(b_key);
  require(first->is_open() || second->is_open() || first->value == second->value, "the ", a_key, " of source ", a,
          " must match the ", b_key, " of source ", b);
}

void check_same_size(const Instr& instr, unsigned a, unsigned b) {
  check_size(instr, a, kRows, b, kRows);
  check_size(instr, a, kColumns, b, kColumns);
}

void check_element(const Instr& instr, unsigned i, Shape value) {
  require(value == element(instr, i), "an element has the shape ", element(instr, i), ", not ", value);
}

void check_alu_op(const Instr& instr) {
  const auto op = static_cast<Op>(*instr.find(Index::alu_op));
  const OpInfo& info = op_info(op);
  require(info.num_srcs == instr.num_srcs - 1 && info.dest.components == 0, op, " does not fit these operands");
  check_same_size(instr, 0, 1);
  if (instr.op == Op::cmat_binary_op) check_same_size(instr, 0, 2);
  if (instr.op == Op::cmat_scalar_op) check_element(instr, 1, instr.src(2)->shape);
  const std::array srcs = {element(instr, 1), element(instr, instr.op == Op::cmat_binary_op ? 2 : 1)};
  check_alu_sizes(op, element(instr, 0), std::span(srcs).first(info.num_srcs));
}

void check_muladd(const Instr& instr) {
  check_same_size(instr, 0, 3);
  check_size(instr, 0, kRows, 1, kRows);
  check_size(instr, 0, kColumns, 2, kColumns);
  check_size(instr, 1, kColumns, 2, kRows);
}

// A further matrix gives the callee its element at the same place, unless the callee takes a pointer.
void check_per_element(const Instr& instr) {
  const Function& callee = *callee_of(instr);
  Vector<Shape> arguments({Shape(32), Shape(32)}, callee.shader.memory());
  for (unsigned i = 1; i < instr.num_srcs; ++i) {
    const Def* src = instr.src(i);
    const bool takes_pointer = i + 1 < callee.params.size() && callee.params[i + 1].type->shape.is_pointer();
    const bool is_matrix = i == 1 || (src->is_deref() && !takes_pointer);
    if (is_matrix) check_same_size(instr, 0, i);
    arguments.push_back(is_matrix ? element(instr, i) : src->shape);
  }
  check_call(callee, element(instr, 0), arguments, {});
}

}  // namespace

void check_cooperative_matrix_intrinsic(const Instr& instr) {
  switch (instr.op) {
    case Op::cmat_construct: return check_element(instr, 0, instr.src(1)->shape);
    case Op::cmat_load:
    case Op::cmat_store: matrix(instr, 0); return;
    case Op::cmat_length: return require(instr.type()->is(TypeKind::cooperative_matrix), "the type must be a matrix");
    case Op::cmat_muladd: return check_muladd(instr);
    case Op::cmat_unary_op:
    case Op::cmat_binary_op:
    case Op::cmat_scalar_op: return check_alu_op(instr);
    case Op::cmat_bitcast: check_element(instr, 0, element(instr, 1)); [[fallthrough]];
    case Op::cmat_convert: return check_same_size(instr, 0, 1);
    case Op::cmat_transpose: check_size(instr, 0, kRows, 1, kColumns); return check_size(instr, 0, kColumns, 1, kRows);
    case Op::cmat_extract: return check_element(instr, 0, instr.shape);
    case Op::cmat_insert:
      check_element(instr, 0, instr.src(1)->shape);
      check_element(instr, 0, element(instr, 2));
      return check_same_size(instr, 0, 2);
    case Op::cmat_reduce:
      return check_call(*callee_of(instr), element(instr, 0), std::array{element(instr, 1), element(instr, 1)}, {});
    case Op::cmat_per_element: return check_per_element(instr);
    default: return;
  }
}

}  // namespace spinir::nir
