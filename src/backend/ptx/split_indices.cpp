// Takes the constant out of an index. The accesses to a[i] and a[i + 1] then share an address, need no arithmetic of
// their own, and can be merged.
#include "backend/ptx/lowering.h"
#include "nir/analysis/known_bits.h"
#include "nir/lower/derefs.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

constexpr unsigned kDeepest = 6;
/// What an instruction can add to an address.
constexpr int64_t kFarthest = 1 << 23;

/// A scalar inside an index.
struct Term {
  Term source(unsigned i) const { return {def->src(i), def->swizzle(i)[component], extension, depth + 1}; }
  bool is_constant() const { return def->op == Op::load_const; }
  uint64_t value() const {
    return extension == Op::u2u ? def->value(component) : sign_extend(def->value(component), def->bit_size());
  }

  Def* def;
  unsigned component;
  Op extension;  ///< What makes it as wide as the address: i2i, u2u, or mov if it is that wide already.
  unsigned depth;
};

/// Sees a term as `first * factor + second * sign`, in the arithmetic of the address.
struct Linear {
  Term first;
  uint64_t factor = 1;
  std::optional<Term> second{};
  bool subtracts = false;
};

class Splitter {
 public:
  Splitter(Builder& b, unsigned address_bits) : b_(b), bits_(address_bits) {}

  uint64_t constant_in(const Term& term) const {
    if (term.is_constant()) return term.value();
    const std::optional<Linear> linear = expand(term);
    if (!linear) return 0;
    const uint64_t second = linear->second ? constant_in(*linear->second) : 0;
    return constant_in(linear->first) * linear->factor + (linear->subtracts ? 0 - second : second);
  }

  /// The term without that constant. Null stands for zero.
  Def* rest_of(const Term& term) {
    if (term.is_constant()) return nullptr;
    const std::optional<Linear> linear = constant_in(term) != 0 ? expand(term) : std::nullopt;
    if (!linear) {
      Def* scalar = b_.channel(term.def, term.component);
      return b_.convert(term.extension == Op::i2i ? Op::i2i : Op::u2u, scalar, bits_);
    }
    Def* first = rest_of(linear->first);
    if (first && linear->factor != 1) first = b_.imul(first, b_.imm(bits_, linear->factor));
    Def* second = linear->second ? rest_of(*linear->second) : nullptr;
    if (second && linear->subtracts) second = b_.ineg(second);
    return first && second ? b_.iadd(first, second) : first ? first : second;
  }

 private:
  std::optional<Linear> expand_conversion(const Term& term) const {
    Term inner = term.source(0);
    if (term.extension == Op::mov && inner.def->bit_size() >= bits_) return Linear{inner};
    if (inner.def->bit_size() >= term.def->bit_size() || (term.extension == Op::u2u && term.def->op == Op::i2i))
      return std::nullopt;
    inner.extension = term.def->op;
    return Linear{inner};
  }

  // LLVM writes a sum so when it carries nothing.
  static std::optional<Linear> expand_or(const Term& term) {
    const unsigned side = term.source(0).is_constant() ? 0 : 1;
    const Term low = term.source(side);
    const Term high = term.source(1 - side);
    if (!low.is_constant()) return std::nullopt;
    const unsigned zeros = std::min(known_trailing_zeros(*high.def, high.component), term.def->bit_size() - 1);
    return low.value() >> zeros == 0 ? std::optional(Linear{high, 1, low}) : std::nullopt;
  }

  static std::optional<Linear> expand_product(const Term& term) {
    const unsigned side = term.def->op == Op::imul && term.source(0).is_constant() ? 0 : 1;
    const Term fixed = term.source(side);
    if (!fixed.is_constant()) return std::nullopt;
    const uint64_t factor =
        term.def->op == Op::imul ? fixed.value() : uint64_t{1} << fixed.value() % term.def->bit_size();
    return Linear{term.source(1 - side), factor};
  }

  std::optional<Linear> expand(const Term& term) const {
    const Op op = term.def->op;
    if (term.depth == kDeepest) return std::nullopt;
    if (op == Op::mov) return Linear{term.source(0)};
    if (op == Op::i2i || op == Op::u2u) return expand_conversion(term);
    if (op == Op::iand && bits_ == 32 && term.source(1).is_constant() && term.source(1).value() == UINT32_MAX)
      return term.extension == Op::mov ? std::optional(Linear{term.source(0)}) : std::nullopt;
    if (op == Op::ior) return expand_or(term);
    if (term.extension != Op::mov &&
        !has(term.def->flags, term.extension == Op::i2i ? InstrFlags::nsw : InstrFlags::nuw))
      return std::nullopt;
    if (op == Op::iadd || op == Op::isub) return Linear{term.source(0), 1, term.source(1), op == Op::isub};
    return op == Op::imul || op == Op::ishl ? expand_product(term) : std::nullopt;
  }

  Builder& b_;
  unsigned bits_;
};

uint32_t stride_of(const Instr& deref) {
  const Type* parent = deref.src(0)->type();
  if (deref.op == Op::deref_array) return parent->step();
  const uint32_t stride = deref.as<DerefPtrAsArray>().stride();
  return stride != 0 ? stride : parent->size;
}

Def* split(Builder& b, const Instr& deref) {
  const Mode mode = deref.mode();
  const bool is_buffer = mode == Mode::ssbo || mode == Mode::ubo;
  const bool is_flat = mode == Mode::global || mode == Mode::constant || mode == Mode::generic;
  if ((!is_buffer && !is_flat && mode != Mode::shared) || has(deref.type()->without_arrays()->flags, TypeFlags::block))
    return nullptr;
  Def* index = deref.src(1);
  const int64_t stride = stride_of(deref);
  if (index->op == Op::load_const || stride == 0) return nullptr;

  // A buffer has under 2^32 bytes. So an index that is in bounds is far from where its sign changes, and what is left
  // of it may still be computed in 32 bits.
  const bool wraps = mode == Mode::shared || (is_buffer && index->bit_size() == 32);
  const unsigned bits = wraps ? 32 : 64;
  const Term whole{index, 0, index->bit_size() < bits ? Op::i2i : Op::mov, 0};
  Splitter splitter(b, bits);
  const int64_t constant = sign_extend(splitter.constant_in(whole), bits);
  if (constant == 0 || constant >= kFarthest / stride || constant <= -kFarthest / stride) return nullptr;
  if (is_buffer && stride < 4 && (constant < 0 || deref.op != Op::deref_array)) return nullptr;

  Def* rest = splitter.rest_of(whole);
  if (!rest) return nullptr;
  Instr* first = b.function().copy_instr(deref);
  first->srcs()[1] = rest;
  b.insert(first);
  return b.deref_ptr_as_array(first, b.imm(bits, constant), stride);
}

}  // namespace

bool split_indices(Shader& shader) {
  return rewrite(shader, [&](Builder& b, Instr& instr) -> Def* {
    return instr.op == Op::deref_array || instr.op == Op::deref_ptr_as_array ? split(b, instr) : nullptr;
  });
}

}  // namespace spinir::backend::ptx
