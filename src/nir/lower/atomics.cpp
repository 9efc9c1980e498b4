#include "nir/lower/atomics.h"

#include <algorithm>

#include "nir/builder/formula.h"
#include "nir/lower/scalarize.h"
#include "spinir/nir/rewrite.h"

namespace spinir::nir {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

/// By AtomicOp. An exchange moves its operand.
constexpr std::array kAluOps = {Op::iadd, Op::imin, Op::umin, Op::imax, Op::umax, Op::iand, Op::ior,
                                Op::ixor, Op::mov,  Op::mov,  Op::fadd, Op::fmin, Op::fmax};
static_assert(kAluOps.size() == kNumAtomicOps);

/// One component of an atomic.
class Update {
 public:
  Update(Builder& b, const Instr& atomic, unsigned component)
      : b_(b),
        atomic_(atomic),
        component_(component),
        address_(iadd(Var(b, atomic.src(0)), component * atomic.bit_size() / 8)) {}

  Def* in_private_memory() {
    Def* old = access(Op::load_scratch, atomic_.bit_size(), {address_.def()});
    Def* value = updated({b_, old}).def();
    Instr* store = access(Op::store_scratch, {}, {value, address_.def()});
    *store->find(Index::write_mask) = 1;
    *old->find(Index::align) = *store->find(Index::align) = atomic_.bit_size() / 8;
    return old;
  }

  // A narrow value is swapped together with the rest of its word.
  Def* by_swapping(bool is_shared, unsigned word_bits) {
    const unsigned bits = atomic_.bit_size();
    const Var shift = imul(address_.converted(Op::u2u, 32) & (word_bits - bits) / 8, 8);
    Def* word = Var(address_ & ~uint64_t{(word_bits - bits) / 8}).def();
    Def* first = access(is_shared ? Op::shared_atomic_load : Op::global_atomic_load, word_bits, {word});

    Construct* loop = b_.push_loop();
    const Var expected(b_, b_.function().add_phi(*b_.cursor.block, word_bits, 2));
    const Var old = Var(ushr(expected, shift)).converted(Op::u2u, bits);
    const Var change = Var(updated(old) ^ old).converted(Op::u2u, word_bits);
    Def* wanted = Var(expected ^ ishl(change, shift)).def();
    Def* seen =
        access(is_shared ? Op::shared_atomic_swap : Op::global_atomic_swap, word_bits, {word, expected.def(), wanted});
    *seen->find(Index::atomic_op) = static_cast<uint32_t>(AtomicOp::cmpxchg);
    *seen->find(Index::semantics) = *atomic_.find(Index::semantics);
    b_.push_if(b_.ieq(seen, expected.def()));
    b_.jump_break(loop);
    b_.pop();
    std::ranges::copy(std::array{first, seen}, expected.def()->srcs().begin());
    b_.pop();
    return old.def();
  }

 private:
  Var operand(unsigned i) const { return {b_, {atomic_.src(i), component_}}; }

  Var updated(const Var& old) const {
    if (atomic_.num_srcs == 3) return bcsel(ieq(old, operand(1)), operand(2), old);
    const Op op = kAluOps[*atomic_.find(Index::atomic_op)];
    return op == Op::mov ? operand(1) : Var(Alu{op}(old, operand(1)));
  }

  Def* access(Op op, Shape shape, std::initializer_list<Def*> srcs) {
    Instr* instr = b_.emit(op, shape, srcs);
    for (const Index index : {Index::access, Index::memory_scope}) *instr->find(index) = *atomic_.find(index);
    return instr;
  }

  Builder& b_;
  const Instr& atomic_;
  unsigned component_;
  Var address_;
};

}  // namespace

bool lower_atomics(Shader& shader, const SwappedWord& swapped_word) {
  return rewrite(shader, [&](Builder& b, Instr& instr) -> Def* {
    const std::optional<LoweredAccess> access = LoweredAccess::of(instr);
    if (!access || access->kind < AccessKind::atomic) return nullptr;
    const unsigned word_bits = access->space == Space::scratch ? instr.bit_size() : swapped_word(instr, access->space);
    if (word_bits == 0) return nullptr;
    return make_vector(b, instr.num_components(), [&](unsigned component) {
      Update update(b, instr, component);
      if (access->space == Space::scratch) return update.in_private_memory();
      return update.by_swapping(access->space == Space::shared, word_bits);
    });
  });
}

}  // namespace spinir::nir
