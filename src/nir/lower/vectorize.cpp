// Loads move up to the first of their run and stores down to the last. A window holds the accesses that may do so.

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>

#include "nir/lower/memory_access.h"

namespace spinir::nir {
namespace {

/// An address as a constant plus multiples of a few values.
class LinearAddress {
 public:
  explicit LinearAddress(Def* address) {
    if (address->num_components() == 1) add({address, 0}, 1, kDeepest, 0);
    if (address->num_components() != 1 || count_ > terms_.size()) {
      *this = {};
      terms_[0] = {address->index, kMaxComponents, 1};
    }
    std::ranges::sort(terms_);
    constant_ = sign_extend(constant_, address->bit_size());
  }

  const auto& terms() const { return terms_; }
  int64_t constant() const { return static_cast<int64_t>(constant_); }

 private:
  static constexpr unsigned kDeepest = 6;
  struct Scalar {
    Def* def;
    unsigned component;
  };

  LinearAddress() = default;

  static Scalar source(Scalar of, unsigned i) { return {of.def->src(i), of.def->swizzle(i)[of.component]}; }
  static std::optional<uint64_t> constant_of(Scalar value) {
    if (value.def->op != Op::load_const) return std::nullopt;
    return sign_extend(value.def->value(value.component), value.def->bit_size());
  }

  // `extensions` counts the sign extensions above the value, below which arithmetic must not wrap.
  void add(Scalar value, uint64_t scale, unsigned depth, unsigned extensions) {
    if (const auto known = constant_of(value)) {
      constant_ += *known * scale;
    } else if (depth == 0 || value.def->kind() != OpKind::alu || !expand(value, scale, depth - 1, extensions)) {
      if (count_ < terms_.size()) terms_[count_] = {value.def->index, value.component, scale};
      ++count_;
    }
  }

  bool expand(Scalar value, uint64_t scale, unsigned depth, unsigned extensions) {
    const Instr& alu = *value.def;
    if (alu.op == Op::mov || (alu.op == Op::i2i && alu.src(0)->bit_size() < alu.bit_size())) {
      add(source(value, 0), scale, depth, extensions + (alu.op == Op::i2i ? 1 : 0));
      return true;
    }
    if (extensions != 0 && !has(alu.flags, InstrFlags::nsw)) return false;
    if (alu.op == Op::iadd) {
      add(source(value, 0), scale, depth, extensions);
      add(source(value, 1), scale, depth, extensions);
      return true;
    }
    if (alu.op != Op::imul && alu.op != Op::ishl) return false;
    const unsigned fixed = alu.op == Op::imul && constant_of(source(value, 0)) ? 0 : 1;
    const auto factor = constant_of(source(value, fixed));
    if (!factor) return false;
    scale = alu.op == Op::imul ? scale * *factor : scale << (*factor & (alu.bit_size() - 1));
    add(source(value, 1 - fixed), scale, depth, extensions);
    return true;
  }

  std::array<std::tuple<uint32_t, uint32_t, uint64_t>, 4> terms_{};  // The def's index, a component and a factor.
  size_t count_ = 0;
  uint64_t constant_ = 0;
};

struct Candidate {
  /// Accesses with the same origin are a known distance apart.
  auto origin() const { return std::tuple(access.space, buffer, address.terms()); }
  /// Those of the same kind can be merged.
  auto kind() const { return std::tuple(instr->op, shape.bits, manner, origin()); }
  /// The bytes from this access's start to that of another with its origin.
  int64_t distance_to(const Candidate& other) const {
    const unsigned bits = instr->src(access.address_src())->bit_size();
    return sign_extend(static_cast<uint64_t>(other.address.constant()) - address.constant(), bits);
  }
  int64_t bytes() const { return shape.components * shape.bits / 8; }
  bool overlaps(const Candidate& other) const {
    return distance_to(other) < bytes() && distance_to(other) > -other.bytes();
  }

  Instr* instr;
  LoweredAccess access;
  Shape shape;
  uint32_t buffer;  // The index of its def.
  LinearAddress address;
  uint32_t order;
  std::array<uint32_t, 3> manner;  // The access, the scope and the parameter.
};

class Vectorizer {
 public:
  Vectorizer(Function& function, const VectorizeOptions& options)
      : function_(function), options_(options), scratch_(function.shader.memory()) {}

  bool run() {
    for (Block& block : function_.blocks()) {
      block_ = &block;
      for (Instr& instr : block.instrs()) visit(instr);
      flush_all();
    }
    if (progress_) function_.resolve_aliases();
    return progress_;
  }

 private:
  // A window with stores is searched for overlaps, so its size is bounded.
  static constexpr size_t kMaxMixedWindow = 64;
  // Buffers and global memory may alias. What cannot change has a window of its own.
  enum Memory : uint8_t { device, shared, scratch, task_payload, unchanging, num_memories };

  struct Window {
    explicit Window(Arena& arena) : members(&arena) {}
    Vector<Candidate> members;
    bool has_stores = false;  // If so, all members have one origin.
    bool has_one_origin = true;
  };

  static Memory memory_of(const LoweredAccess& access, Access how) {
    const bool cannot_change = has(how, Access::can_reorder) || has_all(how, Access::readonly | Access::restrict);
    if (access.space >= Space::ubo || (access.kind == AccessKind::load && cannot_change)) return unchanging;
    return access.space <= Space::global ? device : static_cast<Memory>(static_cast<unsigned>(access.space) - 1);
  }

  void visit(Instr& instr) {
    const auto access = LoweredAccess::of(instr);
    if (!access) {
      const bool is_inert = instr.is(OpProperty::can_reorder) || instr.op == Op::phi;
      if (!is_inert) flush_all();
      return;
    }
    const auto how = static_cast<Access>(*instr.find(Index::access));
    if (access->kind > AccessKind::store || has(how, Access::volatile_)) return flush_all();
    Window& window = windows_[memory_of(*access, how)];
    const Shape shape = access->is_store() ? instr.src(0)->shape : instr.shape;
    const bool is_partial = access->is_store() && *instr.find(Index::write_mask) != bit_mask(shape.components);
    if (is_partial || (options_.robust_buffers && access->has_buffer())) return flush(window);

    resolve_srcs(instr);
    const uint32_t buffer = access->has_buffer() ? instr.src(access->buffer_src())->index : 0;
    const std::array manner = {static_cast<uint32_t>(how), index_of<uint32_t>(instr, Index::memory_scope),
                               index_of<uint32_t>(instr, Index::param_idx)};
    const Candidate candidate{&instr,   *access, shape, buffer, LinearAddress(instr.src(access->address_src())),
                              order_++, manner};
    if (conflicts(window, candidate)) flush(window);
    window.has_stores |= access->is_store();
    window.has_one_origin &= window.members.empty() || window.members[0].origin() == candidate.origin();
    window.members.push_back(candidate);
  }

  static bool conflicts(const Window& window, const Candidate& candidate) {
    if (window.members.empty() || (!window.has_stores && !candidate.access.is_store())) return false;
    if (!window.has_one_origin || window.members.size() >= kMaxMixedWindow) return true;
    if (window.members[0].origin() != candidate.origin()) return true;
    return std::ranges::any_of(window.members, [&](const Candidate& earlier) {
      return earlier.access.is_store() && earlier.overlaps(candidate);
    });
  }

  void flush_all() {
    for (Window& window : windows_) flush(window);
  }

  void flush(Window& window) {
    if (window.members.empty()) return;
    std::ranges::sort(window.members, {}, [](const Candidate& each) {
      return std::tuple(each.kind(), each.address.constant(), each.order);
    });
    drop_repeated_loads(window.members);
    for (std::span<Candidate> rest = window.members; !rest.empty();) {
      const size_t count = longest_run(rest);
      if (count > 1) merge(rest.first(count));
      rest = rest.subspan(count);
    }
    window.members.clear();
    window.has_stores = false;
    window.has_one_origin = true;
  }

  // A store between two of them would have ended the window.
  void drop_repeated_loads(Vector<Candidate>& sorted) {
    size_t kept = 0;
    for (const Candidate& each : sorted) {
      const Candidate* first = kept != 0 ? &sorted[kept - 1] : nullptr;
      if (first && !each.access.is_store() && each.kind() == first->kind() && each.shape == first->shape &&
          first->distance_to(each) == 0) {
        block_->replace(each.instr, first->instr);
        progress_ = true;
      } else {
        sorted[kept++] = each;
      }
    }
    sorted.erase(sorted.begin() + kept, sorted.end());
  }

  size_t longest_run(std::span<const Candidate> sorted) const {
    const Candidate& first = sorted[0];
    const uint32_t align = *first.instr->find(Index::align);
    uint32_t bytes = first.bytes();
    size_t longest = 1;
    for (size_t i = 1; i < sorted.size() && sorted[i].kind() == first.kind(); ++i) {
      if (first.distance_to(sorted[i]) != bytes) break;
      bytes += sorted[i].bytes();
      const uint32_t components = bytes * 8 / first.shape.bits;
      if (bytes > options_.max_bytes || components > std::min(options_.max_components, kMaxComponents)) break;
      const bool is_vector = components <= 4 || components == 8 || components == 16;
      if (is_vector && (!options_.natural_alignment || (std::has_single_bit(bytes) && align >= bytes))) longest = i + 1;
    }
    return longest;
  }

  void merge(std::span<const Candidate> run) {
    const bool is_store = run[0].access.is_store();
    const auto [earliest, latest] = std::ranges::minmax_element(run, {}, &Candidate::order);
    const Candidate& anchor = is_store ? *latest : *earliest;
    Builder b(function_, {block_, anchor.instr});
    b.location = function_.location(*anchor.instr);
    Instr* wide = function_.copy_instr(*anchor.instr);
    resolve_srcs(*wide);
    Def*& address = wide->srcs()[anchor.access.address_src()];
    if (&anchor != run.data()) address = b.iadd(address, b.imm(address->shape, anchor.distance_to(run[0])));
    *wide->find(Index::align) = *run[0].instr->find(Index::align);

    std::array<AluSrc, kMaxComponents> parts;
    unsigned count = 0;
    for (const Candidate& member : run) {
      for (unsigned i = 0; i < member.shape.components; ++i) parts[count++] = {resolve(member.instr->src(0)), i};
      wide->flags &= member.instr->flags | InstrFlags::non_uniform;
    }
    if (is_store) {
      wide->srcs()[0] = b.vec(std::span(parts).first(count));
      *wide->find(Index::write_mask) = bit_mask(count);
    } else {
      wide->shape.components = count;
    }
    b.insert(wide);

    std::array<Def*, kMaxComponents> results{};
    count = 0;
    for (size_t i = 0; i < run.size(); count += run[i++].shape.components)
      results[i] = is_store ? wide : b.channels(wide, count, run[i].shape.components);
    for (size_t i = 0; i < run.size(); ++i) block_->replace(run[i].instr, results[i]);
    progress_ = true;
  }

  Function& function_;
  const VectorizeOptions& options_;
  Arena scratch_;
  std::array<Window, num_memories> windows_{Window(scratch_), Window(scratch_), Window(scratch_), Window(scratch_),
                                            Window(scratch_)};
  Block* block_ = nullptr;
  uint32_t order_ = 0;
  bool progress_ = false;
};

}  // namespace

bool vectorize_load_store(Shader& shader, const VectorizeOptions& options) {
  bool progress = false;
  for (Function* function : shader.functions) progress |= Vectorizer(*function, options).run();
  return progress;
}

}  // namespace spinir::nir
