// Turns each cooperative matrix into an array of the words that one thread holds.
#include "backend/ptx/fragment.h"
#include "nir/conversion_steps.h"
#include "nir/lower/derefs.h"
#include "nir/op_ranges.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

bool is_matrix(const Type& type) { return type.is(TypeKind::cooperative_matrix); }
bool is_matrix_op(const Instr& instr) { return is_between(instr.op, Op::cmat_construct, Op::cmat_per_element); }

class MatrixTypes final : public Retyper {
 public:
  using Retyper::Retyper;

 private:
  const Type* convert(const Type* type) override {
    if (!is_matrix(*type)) return with_mapped_children(type);
    const Fragment fragment(type);
    return shader_.types.array(scalar_type(integer_type(fragment.word_bits())), {fragment.num_words()});
  }
};

/// The type that each pointer to a matrix had.
using OldTypes = std::pmr::unordered_map<const Def*, const Type*>;

class MatrixLowering {
 public:
  MatrixLowering(const MatrixBuilder& m, const OldTypes& types, const Instr& instr)
      : m_(m), b_(m.b), types_(types), instr_(instr), flags_(index_of<CmatFlags>(instr, Index::cmat_flags)) {}

  Def* run() {
    if (instr_.op == Op::cmat_length) return b_.imm32(Fragment(instr_.type()).length());
    if (instr_.op == Op::cmat_extract) return extract();
    if (instr_.op == Op::cmat_store) {
      emit_matrix_store(m_, instr_, read(0));
      return removed(b_);
    }
    const Fragment result = fragment_of(0);
    const Defs words = compute(result);
    require(words.size() == result.num_words(), "the cooperative matrices of ", instr_.op, " differ in size");
    for (uint32_t i = 0; i < words.size(); ++i) b_.store(b_.deref_child(instr_.src(0), i), words[i]);
    return removed(b_);
  }

 private:
  Fragment fragment_of(unsigned src) const { return Fragment(types_.at(instr_.src(src))); }

  Matrix read(unsigned src) const {
    Matrix matrix{fragment_of(src), Defs(&m_.scratch)};
    for (uint32_t i = 0; i < matrix.fragment.num_words(); ++i)
      matrix.words.push_back(b_.load(b_.deref_child(instr_.src(src), i)));
    return matrix;
  }

  Defs read_elements(unsigned src) const { return fragment_of(src).unpack(b_, read(src).words); }

  Def* extract() const {
    const Defs elements = read_elements(0);
    Def* chosen = elements[0];
    for (uint32_t i = 1; i < elements.size(); ++i)
      chosen = b_.bcsel(b_.ieq(instr_.src(1), b_.imm32(i)), elements[i], chosen);
    return chosen;
  }

  Defs insert() const {
    Defs elements = read_elements(2);
    for (uint32_t i = 0; i < elements.size(); ++i)
      elements[i] = b_.bcsel(b_.ieq(instr_.src(3), b_.imm32(i)), instr_.src(1), elements[i]);
    return elements;
  }

  // A word at a time, so that halves stay in pairs.
  Defs apply_op(const Fragment& result) const {
    const auto op = index_of<Op>(instr_, Index::alu_op);
    Defs words = read(1).words;
    const Defs others = instr_.op == Op::cmat_binary_op ? read(2).words : Defs(words.size(), nullptr, &m_.scratch);
    require(op_info(op).num_srcs == instr_.num_srcs - 1 && others.size() == words.size(), op,
            " does not fit its matrices");
    for (size_t i = 0; i < words.size(); ++i) {
      std::array<AluSrc, 2> srcs = {b_.bitcast(words[i], result.bits())};
      if (instr_.num_srcs == 3) srcs[1] = others[i] ? b_.bitcast(others[i], result.bits()) : instr_.src(2);
      words[i] = b_.bitcast(b_.alu(op, std::span(srcs).first(instr_.num_srcs - 1)), result.word_bits());
    }
    return words;
  }

  /// Elements in the order of the source's fragment, brought into that of the result's.
  Defs rearrange(const Defs& elements, const Fragment& result) const {
    const Fragment source = fragment_of(1);
    const bool transposes = instr_.op == Op::cmat_transpose;
    const bool keeps_lines = (source.is_b == result.is_b) != transposes;
    require(source.lines == (keeps_lines ? result.lines : result.line_length) && source.length() == result.length(),
            "the cooperative matrices of ", instr_.op, " differ in size");
    Defs moved(&m_.scratch);
    for (uint32_t i = 0; i < result.length(); ++i) {
      const Place place = result.place_of(i);
      moved.push_back(source.fetch(b_, elements, transposes ? Place{place.column, place.row} : place));
    }
    return result.pack(b_, moved);
  }

  Defs convert(const Fragment& result) const {
    const BaseType from = with_sign(fragment_of(1).base, has(flags_, CmatFlags::a_signed));
    const BaseType to = with_sign(result.base, has(flags_, CmatFlags::result_signed));
    return rearrange(converted(b_, read_elements(1), from, to, has(flags_, CmatFlags::saturate)), result);
  }

  Defs multiply(const Fragment& result) const {
    const std::array operands = {read(1), read(2), read(3)};
    return emit_matrix_product(m_, flags_, result, operands[0], operands[1], operands[2]);
  }

  Defs compute(const Fragment& result) const {
    switch (instr_.op) {
      case Op::cmat_construct: return result.pack(b_, Defs(result.length(), instr_.src(1), &m_.scratch));
      case Op::cmat_load: return emit_matrix_load(m_, instr_, result);
      case Op::cmat_muladd: return multiply(result);
      case Op::cmat_unary_op:
      case Op::cmat_binary_op:
      case Op::cmat_scalar_op: return apply_op(result);
      case Op::cmat_convert: return convert(result);
      case Op::cmat_bitcast: return read(1).words;
      case Op::cmat_transpose: return rearrange(read_elements(1), result);
      case Op::cmat_insert: return result.pack(b_, insert());
      default: refuse("NVIDIA's functions over cooperative matrices (", instr_.op, ")");
    }
  }

  const MatrixBuilder& m_;
  Builder& b_;
  const OldTypes& types_;
  const Instr& instr_;
  CmatFlags flags_;
};

}  // namespace

bool lower_matrices(Shader& shader, uint32_t sm) {
  bool has_matrices = false;
  for_each_instr(shader, [&](const Instr& instr) {
    has_matrices |= is_matrix_op(instr) || (instr.is_deref() && is_matrix(*instr.type()->without_arrays()));
  });
  if (!has_matrices) return false;

  lower_variable_initializers(shader, {Mode::function_temp, Mode::shader_temp});
  Arena scratch(shader.memory());
  OldTypes types(&scratch);
  for_each_instr(shader, [&](const Instr& instr) {
    if (instr.is_deref() && is_matrix(*instr.type())) types.emplace(&instr, instr.type());
  });
  MatrixTypes(shader, scratch).retype(Modes::all());
  Natives natives(shader);
  rewrite(shader, [&](Builder& b, Instr& instr) -> Def* {
    return is_matrix_op(instr) ? MatrixLowering({b, natives, scratch, sm}, types, instr).run() : nullptr;
  });
  return true;
}

}  // namespace spinir::backend::ptx
