// NIR keeps cooperative matrices in variables, so each op loads its operands and stores its result.

#include "backend/spirv/alu_rules.h"
#include "backend/spirv/emitter.h"

namespace spinir::backend::spirv {
namespace {

using nir::CmatFlags;

Id type_of(Emitter& e, const Def* matrix) { return e.types.type(matrix->type()); }
BaseType element_of(const Def* matrix) { return matrix->type()->element->base; }
Id load(Emitter& e, const Def* matrix) { return e.writer.read(spv::Op::Load, {type_of(e, matrix), e.pointer(matrix)}); }
Id store(Emitter& e, const Instr& instr, Id matrix) {
  return e.writer.effect(spv::Op::Store, {e.pointer(instr.src(0)), matrix});
}

// Writes `op` on the operands to the instruction's first source.
Id compute(Emitter& e, const Instr& instr, spv::Op op, Operands rest) {
  Vector<Operand> operands({type_of(e, instr.src(0))}, &e.arena);
  operands.insert(operands.end(), rest.begin(), rest.end());
  return store(e, instr, e.writer.read(op, Operands(operands)));
}

Id emit_construct(Emitter& e, const Instr& instr, const Rule& rule) {
  return compute(e, instr, rule.opcode, {e.value(instr.src(1), element_of(instr.src(0)))});
}

Id emit_transfer(Emitter& e, const Instr& instr, const Rule& rule) {
  const bool is_load = instr.op == Op::cmat_load;
  const auto access = static_cast<Access>(*instr.find(nir::Index::access));
  OperandList operands{e.pointer(instr.src(1), access)};
  if (!is_load) operands.add(load(e, instr.src(0)));
  operands.add({e.integer(instr.src(2)), e.integer(instr.src(3))});
  e.add_memory_operands(operands, instr.src(1), access, *instr.find(nir::Index::align),
                        static_cast<nir::Scope>(*instr.find(nir::Index::memory_scope)),
                        is_load ? Access::visible : Access::available);
  return is_load ? compute(e, instr, rule.opcode, operands) : e.writer.effect(rule.opcode, operands);
}

Id emit_length(Emitter& e, const Instr& instr, const Rule& rule) {
  return e.writer.pure(rule.opcode, {e.types.vector_type(BaseType::uint32), e.types.type(instr.type())});
}

// NIR's flags begin with SPIR-V's, in the same order.
Id emit_muladd(Emitter& e, const Instr& instr, const Rule& rule) {
  OperandList operands{load(e, instr.src(1)), load(e, instr.src(2)), load(e, instr.src(3))};
  if (const CmatFlags flags = instr.as<nir::CmatMuladd>().cmat_flags(); flags != CmatFlags::none) operands.add(flags);
  return compute(e, instr, rule.opcode, operands);
}

Id emit_arithmetic(Emitter& e, const Instr& instr, const Rule&) {
  const auto op = static_cast<Op>(*instr.find(nir::Index::alu_op));
  const spv::Op opcode = alu_rule(op).op;
  const bool is_scaled = instr.op == Op::cmat_scalar_op;
  if (opcode < spv::Op::SNegate || opcode > spv::Op::FDiv || (is_scaled && op != Op::fmul && op != Op::imul))
    refuse("Vulkan has no ", op, " on cooperative matrices");
  OperandList operands{load(e, instr.src(1))};
  if (instr.num_srcs > 2)
    operands.add(is_scaled ? e.value(instr.src(2), element_of(instr.src(0))) : load(e, instr.src(2)));
  return compute(e, instr, is_scaled ? spv::Op::MatrixTimesScalar : opcode, operands);
}

spv::Op conversion(BaseType from, BaseType to, CmatFlags flags) {
  const bool from_signed = has(flags, CmatFlags::a_signed);
  if (!is_integer(from)) {
    if (is_integer(to)) return has(flags, CmatFlags::result_signed) ? spv::Op::ConvertFToS : spv::Op::ConvertFToU;
    return spv::Op::FConvert;
  }
  if (!is_integer(to)) return from_signed ? spv::Op::ConvertSToF : spv::Op::ConvertUToF;
  return bit_size(from) == bit_size(to) ? spv::Op::Bitcast : from_signed ? spv::Op::SConvert : spv::Op::UConvert;
}

Id emit_convert(Emitter& e, const Instr& instr, const Rule&) {
  const BaseType from = element_of(instr.src(1));
  const BaseType to = element_of(instr.src(0));
  const CmatFlags flags = instr.as<nir::CmatConvert>().cmat_flags();
  const Id source = load(e, instr.src(1));
  const Id type = type_of(e, instr.src(0));
  if (source->type == type) return store(e, instr, source);
  constexpr unsigned kUse = 4;
  if (source->type->arg(kUse) != type->arg(kUse))
    e.features.require(Capability::CooperativeMatrixConversionsNV, "a change of a cooperative matrix's use");
  const Id converted =
      e.writer.read(from == to ? spv::Op::CooperativeMatrixConvertNV : conversion(from, to, flags), {type, source});
  if (has(flags, CmatFlags::saturate) && to > BaseType::bfloat16)
    e.types.decorate(converted, spv::Decoration::SaturatedToLargestFloat8NormalConversionEXT);
  return store(e, instr, converted);
}

Id emit_unary(Emitter& e, const Instr& instr, const Rule& rule) {
  return compute(e, instr, rule.opcode, {load(e, instr.src(1))});
}

// Only memory can be indexed by a variable.
Id element_pointer(Emitter& e, const Def* matrix, const Def* index) {
  const Id pointer = e.pointer(matrix);
  return e.writer.pure(spv::Op::AccessChain, {e.types.pointer_type(storage_of(pointer), pointee_of(pointer)->arg(0)),
                                              pointer, e.integer(index)});
}

Id emit_extract(Emitter& e, const Instr& instr, const Rule&) {
  const Id type = e.types.vector_type(element_of(instr.src(0)));
  const auto index = instr.src(1)->as_constant();
  if (index) return e.writer.pure(spv::Op::CompositeExtract, {type, load(e, instr.src(0)), *index});
  return e.writer.read(spv::Op::Load, {type, element_pointer(e, instr.src(0), instr.src(1))});
}

Id emit_insert(Emitter& e, const Instr& instr, const Rule&) {
  const auto& insert = instr.as<nir::CmatInsert>();
  const Id value = e.value(insert.value(), element_of(insert.dest()));
  if (const auto index = insert.element()->as_constant())
    return compute(e, insert, spv::Op::CompositeInsert, {value, load(e, insert.a()), *index});
  if (insert.a() != insert.dest()) store(e, insert, load(e, insert.a()));
  return e.writer.effect(spv::Op::Store, {element_pointer(e, insert.dest(), insert.element()), value});
}

Id emit_reduce(Emitter& e, const Instr& instr, const Rule& rule) {
  const auto& reduce = instr.as<nir::CmatReduce>();
  const uint32_t mask = static_cast<uint32_t>(reduce.cmat_flags()) / static_cast<uint32_t>(CmatFlags::reduce_row);
  return compute(e, reduce, rule.opcode, {load(e, reduce.a()), mask, e.function_id(*reduce.callee())});
}

Id emit_per_element(Emitter& e, const Instr& instr, const Rule& rule) {
  nir::Function& callee = *instr.as<nir::CmatPerElement>().callee();
  Vector<Operand> operands({load(e, instr.src(1)), e.function_id(callee)}, &e.arena);
  for (unsigned i = 2; i < instr.num_srcs; ++i) {
    const Def* argument = instr.src(i);
    const bool is_matrix = argument->is_deref() && argument->type()->is(TypeKind::cooperative_matrix);
    operands.emplace_back(is_matrix ? load(e, argument)
                                    : e.value_of_type(argument, e.types.type(callee.params[i + 1].type)));
  }
  return compute(e, instr, rule.opcode, Operands(operands));
}

constexpr Rule kRules[] = {
    {Op::cmat_construct, emit_construct, spv::Op::CompositeConstruct},
    {Op::cmat_load, emit_transfer, spv::Op::CooperativeMatrixLoadKHR},
    {Op::cmat_store, emit_transfer, spv::Op::CooperativeMatrixStoreKHR},
    {Op::cmat_length, emit_length, spv::Op::CooperativeMatrixLengthKHR},
    {Op::cmat_muladd, emit_muladd, spv::Op::CooperativeMatrixMulAddKHR},
    {Op::cmat_unary_op, emit_arithmetic},
    {Op::cmat_binary_op, emit_arithmetic},
    {Op::cmat_scalar_op, emit_arithmetic},
    {Op::cmat_convert, emit_convert},
    {Op::cmat_bitcast, emit_unary, spv::Op::Bitcast},
    {Op::cmat_transpose, emit_unary, spv::Op::CooperativeMatrixTransposeNV},
    {Op::cmat_extract, emit_extract},
    {Op::cmat_insert, emit_insert},
    {Op::cmat_reduce, emit_reduce, spv::Op::CooperativeMatrixReduceNV},
    {Op::cmat_per_element, emit_per_element, spv::Op::CooperativeMatrixPerElementOpNV},
};

}  // namespace

std::span<const Rule> cooperative_matrix_rules() { return kRules; }

}  // namespace spinir::backend::spirv
