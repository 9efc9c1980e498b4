// Loads, stores, atomics and barriers, in the terms of PTX's memory consistency model.
#include <algorithm>
#include <bit>

#include "backend/ptx/emitter.h"
#include "nir/lower/derefs.h"
#include "nir/lower/memory_access.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

/// By AtomicOp, up to the type's size. lower_atomics() has removed the rest.
constexpr std::array<std::string_view, 11> kAtomicNames = {".add.u", ".min.s", ".min.u",  ".max.s", ".max.u", ".and.b",
                                                           ".or.b",  ".xor.b", ".exch.b", ".cas.b", ".add.f"};

constexpr uint32_t kLongLoad = 4 * kWidestAccess;

std::string_view name_of_scope(Scope scope) {
  if (scope == Scope::cross_device) return ".sys";
  return scope == Scope::none || scope > Scope::workgroup ? ".gpu" : ".cta";
}

std::string_view scope_of(const Instr& instr) { return name_of_scope(index_of<Scope>(instr, Index::memory_scope)); }

struct Ordering {
  explicit Ordering(const Instr& instr)
      : semantics(index_of<Semantics>(instr, Index::semantics)),
        is_sequential(has(semantics, Semantics::sequential)),
        acquires(is_sequential || has(semantics, Semantics::acquire)),
        releases(is_sequential || has(semantics, Semantics::release)) {}

  Semantics semantics;
  bool is_sequential;
  bool acquires;
  bool releases;
};

/// One lowered access.
class AccessWriter {
 public:
  AccessWriter(Emitter& e, const Instr& instr, LoweredAccess access)
      : e_(e), instr_(instr), access_(access), data_(access.is_store() ? instr.src(0) : &instr) {
    locate(*instr.src(access.is_store() ? 1 : 0));
  }

  void run() {
    if (Ordering(instr_).is_sequential) e_.emit(Token("fence.sc", scope_of(instr_)));
    if (access_.kind >= AccessKind::atomic) return emit_atomic();
    const uint32_t size = data_->bit_size() / 8;
    const auto declared = index_of<uint32_t>(instr_, Index::align);
    const uint32_t align = std::min(declared != 0 ? declared : size, kWidestAccess);
    uint32_t mask = bit_mask(data_->num_components());
    if (const uint32_t* written = instr_.find(Index::write_mask)) mask &= *written;
    while (mask != 0) {
      const unsigned first = std::countr_zero(mask);
      const unsigned fitting = align_after(align, uint64_t{first} * size) / size;
      const unsigned count = std::bit_floor(std::min<unsigned>({fitting, 4, unsigned(std::countr_one(mask >> first))}));
      if (count == 0) {
        transfer_in_pieces(first, align);
      } else {
        transfer_components(first, count);
      }
      mask &= ~bit_mask(first + std::max(count, 1U));
    }
  }

 private:
  void locate(const Def& where) {
    const Operand offset = e_.value(&where);
    switch (access_.space) {
      case Space::global:
      case Space::global_constant:
        space_ = ".global";
        base_ = offset;
        return;
      case Space::shared:
      case Space::scratch:
        space_ = access_.space == Space::shared ? ".shared" : ".local";
        base_ = e_.compute(32, "add.u32", {access_.space == Space::shared ? "%shared" : "%scratch", offset});
        return;
      case Space::push_constant: return locate_in_parameter(where);
      default: refuse(instr_.op);
    }
  }

  // Only the entry point can name the parameter. The other functions have its generic address.
  void locate_in_parameter(const Def& where) {
    space_ = e_.is_entry() ? ".param" : "";
    base_ = Operand(e_.is_entry() ? "parameter" : "%parameter");
    if (const auto known = where.as_constant(); known && *known < e_.module.launch.parameter_size) {
      offset_ = *known;
      return;
    }
    const Operand start = e_.compute(64, "mov.u64", {base_});
    base_ = e_.compute(64, "add.u64", {start, e_.compute(64, "cvt.u64.u32", {e_.value(&where)})});
  }

  Operand address(uint64_t offset) const { return Operand("[", base_, "+", offset_ + offset, "]"); }

  Token atomic_qualifiers() const {
    const Ordering ordering(instr_);
    const bool acquires = ordering.acquires && access_.kind != AccessKind::atomic_store;
    const bool releases = ordering.releases && access_.kind != AccessKind::atomic_load;
    constexpr std::array<std::string_view, 4> kNames = {".relaxed", ".acquire", ".release", ".acq_rel"};
    return Token(kNames[(acquires ? 1 : 0) + (releases ? 2 : 0)], scope_of(instr_), space_);
  }

  Token qualifiers() const {
    if (access_.space == Space::scratch || access_.space == Space::push_constant) return Token(space_);
    if (access_.kind > AccessKind::store) return atomic_qualifiers();
    const auto flags = index_of<Access>(instr_, Index::access);
    if (has(flags, Access::volatile_)) return Token(".volatile", space_);
    if (access_.space == Space::shared) return Token(space_);
    if (has(flags, Access::coherent) || has(flags, Access::available) || has(flags, Access::visible))
      return atomic_qualifiers();
    // ptxas keeps relaxed loads in order. Left to schedule the pieces of long ones, it can halve their bandwidth.
    if (!access_.is_store() && data_->bit_size() * data_->num_components() >= 8 * kLongLoad)
      return Token(".relaxed.cta.global");
    const bool is_unchanging = access_.space == Space::global_constant || has(flags, Access::can_reorder) ||
                               (has(flags, Access::readonly) && has(flags, Access::restrict));
    return Token(is_unchanging && !access_.is_store() ? ".global.nc" : ".global");
  }

  void transfer(std::string_view type, const Operand& registers, uint64_t offset) {
    if (access_.is_store()) return e_.emit(Token("st", qualifiers(), type), {address(offset), registers});
    e_.emit(Token("ld", qualifiers(), type), {registers, address(offset)});
  }

  void transfer_components(unsigned first, unsigned count) {
    const unsigned bits = data_->bit_size();
    Operand registers = e_.value(data_, first);
    for (unsigned i = 1; i < count; ++i) registers.add(", ", e_.value(data_, first + i));
    if (count == 1) return transfer(Token(".b", bits), registers, first * bits / 8);
    transfer(Token(".v", count, ".b", bits), Operand("{", registers, "}"), first * bits / 8);
  }

  // For a scalar that is not aligned to its size. ld and st take a register that is wider than their type.
  void transfer_in_pieces(unsigned component, uint32_t piece_size) {
    const unsigned bits = data_->bit_size();
    const Operand whole = e_.value(data_, component);
    if (!access_.is_store()) e_.move(bits, whole, "0");
    for (unsigned shift = 0; shift < bits; shift += 8 * piece_size) {
      const Operand piece = e_.temporary(bits);
      if (access_.is_store()) e_.emit(Token("shr.u", bits), {piece, whole, Operand(shift)});
      transfer(Token(".u", 8 * piece_size), piece, (component * bits + shift) / 8);
      if (access_.is_store()) continue;
      e_.emit(Token("or.b", bits), {whole, whole, e_.compute(bits, Token("shl.b", bits), {piece, Operand(shift)})});
    }
  }

  void emit_atomic() {
    const bool is_swap = access_.kind == AccessKind::atomic_swap;
    const AtomicOp op = is_swap ? AtomicOp::cmpxchg : index_of<AtomicOp>(instr_, Index::atomic_op);
    Operand operands = e_.value(instr_.src(1));
    if (is_swap) operands.add(", ", e_.value(instr_.src(2)));
    e_.emit(Token("atom", atomic_qualifiers(), kAtomicNames[static_cast<unsigned>(op)], instr_.bit_size()),
            {e_.value(&instr_), address(0), operands});
  }

  Emitter& e_;
  const Instr& instr_;
  LoweredAccess access_;
  const Def* data_;
  std::string_view space_;
  Operand base_;
  uint64_t offset_ = 0;
};

// As in GLSL's `memoryBarrierShared(); barrier();`.
bool precedes_wait(const Barrier& barrier) {
  const Barrier* next = barrier.next ? barrier.next->try_as<Barrier>() : nullptr;
  return next && next->execution_scope() == Scope::workgroup;
}

// bar orders the accesses of the threads that wait at it, so only a wider scope needs a fence.
void emit_barrier(Emitter& e, const Barrier& barrier) {
  const Scope waiting = barrier.execution_scope();
  if (waiting > Scope::workgroup) refuse("barriers that wait for more than a workgroup");
  const Ordering ordering(barrier);
  const bool is_only_shared = !has(ordering.semantics, Semantics::buffer | Semantics::global | Semantics::image);
  const Scope ordered = is_only_shared ? std::min(barrier.memory_scope(), Scope::workgroup) : barrier.memory_scope();
  if (waiting < Scope::subgroup && ordered <= Scope::workgroup && precedes_wait(barrier)) return;
  const bool fences = ordered > std::max(waiting, Scope::invocation) && (ordering.acquires || ordering.releases);
  const Token fence(ordering.is_sequential ? "fence.sc" : "fence.acq_rel", name_of_scope(ordered));
  if (fences && (ordering.releases || waiting < Scope::subgroup)) e.emit(fence);
  if (waiting < Scope::subgroup) return;
  e.emit(waiting == Scope::subgroup ? "bar.warp.sync %mask" : "bar.sync 0");
  if (fences && ordering.acquires) e.emit(fence);
}

// The argument counts from the dynamic shared memory, and NIR's offsets from the start of all of it.
void emit_local_argument(Emitter& e, const LoadKernelInput& load) {
  const Slot slot = e.module.launch.arguments[load.param_idx()].slot;
  const Operand given = e.compute(32, "ld.param.u32", {Operand("[parameter+", slot.offset, "]")});
  const Operand start = e.compute(32, "sub.u32", {e.compute(32, "mov.u32", {"dynamic_shared"}), "%shared"});
  e.emit("add.u32", {e.value(&load), start, given});
}

}  // namespace

bool has_run_of_loads(const Function& function) {
  constexpr unsigned kLeastLoads = 32;
  constexpr unsigned kMostInstrsPerLoad = 16;
  for (const Block& block : function.blocks()) {
    unsigned loads = 0;
    unsigned instrs = 0;
    for (const Instr& instr : block.instrs()) {
      loads += instr.op == Op::load_global || instr.op == Op::load_global_constant ? 1 : 0;
      ++instrs;
    }
    if (loads >= kLeastLoads && instrs <= kMostInstrsPerLoad * loads) return true;
  }
  return false;
}

bool emit_memory_op(Emitter& e, const Instr& instr) {
  if (instr.op == Op::barrier) {
    emit_barrier(e, instr.as<Barrier>());
  } else if (instr.op == Op::load_kernel_input) {
    emit_local_argument(e, instr.as<LoadKernelInput>());
  } else if (instr.op == Op::load_variable_address) {
    e.emit("mov.u64", {e.value(&instr), symbol_of(*instr.as<LoadVariableAddress>().variable())});
  } else if (const std::optional<LoweredAccess> access = LoweredAccess::of(instr)) {
    AccessWriter(e, instr, *access).run();
  } else {
    return false;
  }
  return true;
}

}  // namespace spinir::backend::ptx
