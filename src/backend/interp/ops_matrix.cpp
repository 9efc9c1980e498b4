// Cooperative matrices.
// Counted along the rows, element e belongs to lane e % S of a subgroup of S, as its element e / S.
#include "backend/interp/decoder.h"
#include "backend/interp/machine.h"
#include "nir/conversion_steps.h"

namespace spinir::interp {

using namespace nir;

namespace {

constexpr uint64_t kMaxElements = 1 << 16;
constexpr uint64_t kSubgroupScope = 3;

struct Matrix {
  Reg pointer;
  BaseType base;
  uint32_t rows;
  uint32_t columns;
  uint32_t length;  ///< In each invocation.
};

Matrix describe(const Decoder& d, const Type* type, Reg pointer = {}) {
  const uint64_t rows = type->attribute(AttributeKey::rows)->value;
  const uint64_t columns = type->attribute(AttributeKey::columns)->value;
  const uint32_t lanes = d.code.footprint.subgroup_size;
  if (type->attribute(AttributeKey::scope)->value != kSubgroupScope) d.unsupported("a matrix beyond a subgroup");
  if (rows * columns == 0 || rows * columns > kMaxElements || rows * columns % lanes != 0)
    d.unsupported(concat("a matrix of ", rows, "x", columns, " in a subgroup of ", lanes));
  return {pointer, type->element->base, static_cast<uint32_t>(rows), static_cast<uint32_t>(columns),
          static_cast<uint32_t>(rows * columns / lanes)};
}

Matrix matrix_at(const Decoder& d, const Def* deref) { return describe(d, deref->type(), d.scalar(deref)); }
unsigned element_size(const Matrix& matrix) { return bit_size(matrix.base) / 8; }

Regs read(Decoder& d, const Matrix& matrix) {
  Regs elements(matrix.length);
  for (uint64_t i = 0; i < elements.size(); ++i)
    elements[i] = emit_load(d, emit_offset(d, matrix.pointer, i * element_size(matrix)), bit_size(matrix.base))[0];
  return elements;
}

void write(Decoder& d, const Matrix& matrix, const Regs& elements) {
  require(elements.size() == matrix.length, "the matrices differ in size");
  for (uint64_t i = 0; i < elements.size(); ++i)
    emit_store(d, emit_offset(d, matrix.pointer, i * element_size(matrix)), {elements[i]});
}

Reg apply(Decoder& d, Op op, unsigned bits, Regs srcs, bool saturate = false) {
  const LaneMode mode{.dest_bits = static_cast<uint8_t>(bits),
                      .src_bits = static_cast<uint8_t>(8 * srcs[0].size),
                      .flags = saturate ? InstrFlags::saturate : InstrFlags::none};
  return emit_alu(d, lane_op(op, mode), std::move(srcs));
}

Reg convert(Decoder& d, Reg value, BaseType from, BaseType to, bool saturate = false) {
  for_each_conversion_step(from, to, saturate, [&](Op op, unsigned bits, bool saturates) {
    value = apply(d, op, bits, {value}, saturates);
  });
  return value;
}

Regs read_as(Decoder& d, const Matrix& matrix, bool is_signed, BaseType to, bool saturate = false) {
  Regs elements = read(d, matrix);
  for (Reg& element : elements) element = convert(d, element, with_sign(matrix.base, is_signed), to, saturate);
  return elements;
}

/// Visits the first lane of each subgroup that runs, all of whose lanes must.
template <class Visit>
void for_each_subgroup(const Machine& m, const Step& step, Visit visit) {
  const unsigned size = m.subgroup_size();
  for (Lanes rest = m.active().lanes(); !rest.empty(); rest = rest.subspan(size)) {
    if (rest.size() < size || rest[0] % size != 0 || rest[size - 1] != rest[0] + size - 1)
      m.fault(step.origin, rest[0], "not all invocations of the subgroup take part in a matrix operation");
    visit(rest[0]);
  }
}

uint64_t get_element(const Machine& m, const Reg* matrix, unsigned first_lane, uint64_t element) {
  return m.get(matrix[element / m.subgroup_size()], first_lane + element % m.subgroup_size());
}

/// The sources are a, then b. imm is M, K and N, and for floats `alu` adds a product to a sum.
void run_product(Machine& m, const Step& step) {
  const uint64_t inner = step.imm[1];
  const uint64_t columns = step.imm[2];
  const Reg* b = step.srcs.data() + step.imm[0] * inner / m.subgroup_size();
  const bool is_float = step.alu.function != nullptr;
  for_each_subgroup(m, step, [&](unsigned first) {
    for (uint64_t element = 0; element < step.imm[0] * columns; ++element) {
      uint64_t sum = 0;
      for (uint64_t k = 0; k < inner; ++k) {
        const uint64_t x = get_element(m, step.srcs.data(), first, element / columns * inner + k);
        const uint64_t y = get_element(m, b, first, k * columns + element % columns);
        if (is_float)
          step.alu(&sum, std::array<const void*, 3>{&x, &y, &sum}.data(), 1);
        else
          sum += x * y;
      }
      m.set(step.dests[element / m.subgroup_size()], first + element % m.subgroup_size(), sum);
    }
  });
}

/// imm is the rows and columns of the result.
void run_transpose(Machine& m, const Step& step) {
  for_each_subgroup(m, step, [&](unsigned first) {
    for (uint64_t element = 0; element < step.imm[0] * step.imm[1]; ++element) {
      const uint64_t source = element % step.imm[1] * step.imm[0] + element / step.imm[1];
      m.set(step.dests[element / m.subgroup_size()], first + element % m.subgroup_size(),
            get_element(m, step.srcs.data(), first, source));
    }
  });
}

void decode_muladd(Decoder& d, const CmatMuladd& instr) {
  const CmatFlags flags = instr.cmat_flags();
  const Matrix dest = matrix_at(d, instr.dest());
  const Matrix a = matrix_at(d, instr.a());
  const Matrix b = matrix_at(d, instr.b());
  require(a.rows == dest.rows && a.columns == b.rows && b.columns == dest.columns, "the matrices do not fit together");
  const BaseType result = with_sign(dest.base, has(flags, CmatFlags::result_signed));
  const BaseType working = is_integer(result) || result == BaseType::float64 ? result : BaseType::float32;
  const auto bits = static_cast<uint8_t>(bit_size(working));

  Regs srcs = read_as(d, a, has(flags, CmatFlags::a_signed), working);
  for (const Reg element : read_as(d, b, has(flags, CmatFlags::b_signed), working)) srcs.push_back(element);
  Regs sums = read_as(d, matrix_at(d, instr.c()), has(flags, CmatFlags::c_signed), working);
  require(sums.size() == dest.length, "the matrices do not fit together");
  Regs products(dest.length);
  for (Reg& product : products) product = d.fresh_reg(bits / 8);
  Step& step = d.emit(run_product, products, srcs, {a.rows, a.columns, b.columns});
  step.checked = srcs.size();
  if (is_float(working)) step.alu = lane_op(Op::ffma, {.dest_bits = bits, .src_bits = bits});

  Op add = is_float(working) ? Op::fadd : Op::iadd;
  if (is_integer(working) && has(flags, CmatFlags::saturate)) add = is_signed(working) ? Op::iadd_sat : Op::uadd_sat;
  for (size_t i = 0; i < sums.size(); ++i)
    sums[i] = convert(d, apply(d, add, bits, {products[i], sums[i]}), working, result);
  write(d, dest, sums);
}

/// Where an invocation's element `slot` lies in the memory of a load or a store.
Reg element_pointer(Decoder& d, const Instr& instr, const Matrix& matrix, uint64_t slot) {
  const Reg lane = emit_system_value(d, Builtin::subgroup_local_invocation_id, 32)[0];
  const Reg element = apply(d, Op::iadd, 32, {lane, d.constant(4, slot * d.code.footprint.subgroup_size)});
  const Reg columns = d.constant(4, matrix.columns);
  const Reg row = apply(d, Op::udiv, 32, {element, columns});
  const Reg column = apply(d, Op::umod, 32, {element, columns});
  const Reg is_column_major = apply(d, Op::ine, 1, {d.scalar(instr.src(2)), d.constant(4, 0)});
  const LaneOp choose = lane_op(Op::bcsel, {.dest_bits = 32, .src_bits = 32});
  const Reg major = emit_alu(d, choose, {is_column_major, column, row});
  const Reg minor = emit_alu(d, choose, {is_column_major, row, column});
  const Reg line = emit_resize(d, apply(d, Op::imul, 32, {major, d.scalar(instr.src(3))}), 8);
  const Reg start = emit_advance(d, d.scalar(instr.src(1)), line, instr.src(1)->type()->size);
  return emit_advance(d, start, minor, element_size(matrix));
}

Reg slot_pointer(Decoder& d, const Matrix& matrix, const Def* slot) {
  return emit_advance(d, matrix.pointer, d.scalar(slot), element_size(matrix), matrix.length);
}

Regs decode_elementwise(Decoder& d, const Instr& instr, const Matrix& dest) {
  Regs elements = read(d, matrix_at(d, instr.src(1)));
  Regs others;
  if (instr.op == Op::cmat_binary_op) others = read(d, matrix_at(d, instr.src(2)));
  if (instr.op == Op::cmat_scalar_op) others.assign(elements.size(), d.scalar(instr.src(2)));
  const auto op = index_of<Op>(instr, Index::alu_op);
  require(op_info(op).num_srcs == instr.num_srcs - 1 && (others.empty() || others.size() == elements.size()), op,
          " does not fit its matrices");
  for (size_t i = 0; i < elements.size(); ++i)
    elements[i] = apply(d, op, bit_size(dest.base), others.empty() ? Regs{elements[i]} : Regs{elements[i], others[i]});
  return elements;
}

/// The elements of the first source, for an op that writes it.
Regs decode_elements(Decoder& d, const Instr& instr, const Matrix& dest) {
  const auto flags = index_of<CmatFlags>(instr, Index::cmat_flags);
  Regs elements(dest.length);
  switch (instr.op) {
    case Op::cmat_construct: return Regs(dest.length, d.scalar(instr.src(1)));
    case Op::cmat_load:
      for (uint64_t i = 0; i < dest.length; ++i)
        elements[i] = emit_load(d, element_pointer(d, instr, dest, i), bit_size(dest.base))[0];
      return elements;
    case Op::cmat_convert:
      return read_as(d, matrix_at(d, instr.src(1)), has(flags, CmatFlags::a_signed),
                     with_sign(dest.base, has(flags, CmatFlags::result_signed)), has(flags, CmatFlags::saturate));
    case Op::cmat_bitcast: return read(d, matrix_at(d, instr.src(1)));
    case Op::cmat_insert: return read(d, matrix_at(d, instr.src(2)));
    case Op::cmat_transpose: {
      const Regs source = read(d, matrix_at(d, instr.src(1)));
      require(source.size() == dest.length, "the matrices differ in size");
      for (Reg& element : elements) element = d.fresh_reg(element_size(dest));
      d.emit(run_transpose, elements, source, {dest.rows, dest.columns}).checked = source.size();
      return elements;
    }
    default: return decode_elementwise(d, instr, dest);
  }
}

}  // namespace

bool decode_matrix(Decoder& d, const Instr& instr) {
  if (instr.op < Op::cmat_construct || instr.op > Op::cmat_insert) return false;
  if (instr.op == Op::cmat_length) {
    d.define(instr, {d.constant(4, describe(d, instr.type()).length)});
    return true;
  }
  const Matrix matrix = matrix_at(d, instr.src(0));
  if (instr.op == Op::cmat_extract) {
    d.define(instr, emit_load(d, slot_pointer(d, matrix, instr.src(1)), instr.shape));
  } else if (instr.op == Op::cmat_store) {
    const Regs elements = read(d, matrix);
    for (uint64_t i = 0; i < elements.size(); ++i) emit_store(d, element_pointer(d, instr, matrix, i), {elements[i]});
  } else if (instr.op == Op::cmat_muladd) {
    decode_muladd(d, instr.as<CmatMuladd>());
  } else {
    write(d, matrix, decode_elements(d, instr, matrix));
    if (instr.op == Op::cmat_insert) emit_store(d, slot_pointer(d, matrix, instr.src(3)), d.value(instr.src(1)));
  }
  return true;
}

}  // namespace spinir::interp
