#include <algorithm>
#include <bit>

#include "nir/wrap/buffers.h"
#include "nir/wrap/passes.h"
#include "spinir/nir/rewrite.h"
#include "spinir/util/error.h"

namespace spinir::nir::wrap {
namespace {

/// The address that the block is said to have, so that no global is at null.
constexpr uint32_t kBlockAddress = 1U << 16;

/// The block as arrays of integers.
class Views {
 public:
  Def* lower(Builder& b, Instr& instr) {
    if (const auto* load = instr.try_as<LoadGlobal>()) return lower_load(b, *load);
    if (const auto* store = instr.try_as<StoreGlobal>()) return lower_store(b, *store);
    if (instr.op < Op::global_atomic_load || instr.op > Op::global_atomic_swap) return nullptr;
    // The two families have the same indices, and only a store has its address last.
    const bool is_store = instr.op == Op::global_atomic_store;
    Def* word = at(b, instr.src(is_store ? 1 : 0), (is_store ? instr.src(0) : &instr)->bit_size(), 0);
    Instr* atomic = b.insert(b.function().copy_instr(instr));
    atomic->op = static_cast<Op>(static_cast<unsigned>(instr.op) - static_cast<unsigned>(Op::global_atomic_load) +
                                 static_cast<unsigned>(Op::deref_atomic_load));
    if (is_store) atomic->srcs()[1] = instr.src(0);
    atomic->srcs()[0] = word;
    return atomic;
  }

 private:
  /// The integer that is `step` of them after an address.
  Def* at(Builder& b, Def* address, unsigned bits, unsigned step) {
    const unsigned shift = std::countr_zero(bits / 8);
    Variable*& view = views_[shift];
    if (!view) {
      const Element word{"__GPUBlock", scalar_type(integer_type(bits)), bits / 8};
      view = add_array_buffer(b.shader(), word, 0, kGlobalsBinding, Access::none);
      view->decorations.qualifiers = Qualifier::aliased;
    }
    Def* narrow = b.u2u(address, 32);
    Def* offset = b.isub(narrow, b.imm32(kBlockAddress));
    Def* first = b.ushr(offset, b.imm32(shift));
    return element_at(b, view, b.iadd(first, b.imm32(step)));
  }

  /// Not every device has 64-bit integers.
  static unsigned piece_bits(unsigned bits, uint32_t align) {
    return std::min({bits, 32U, 8 * std::clamp(align, 1U, 4U)});
  }

  Def* lower_load(Builder& b, const LoadGlobal& load) {
    const unsigned bits = piece_bits(load.bit_size(), load.align());
    const unsigned count = load.bit_size() / bits;
    std::array<AluSrc, kMaxComponents> components;
    for (unsigned i = 0; i < load.num_components(); ++i) {
      std::array<AluSrc, 8> pieces;
      for (unsigned k = 0; k < count; ++k)
        pieces[k] = b.load(at(b, load.address(), bits, i * count + k), {.access = load.access()});
      components[i] = b.bitcast(b.vec(std::span(pieces).first(count)), load.bit_size());
    }
    return b.vec(std::span(components).first(load.num_components()));
  }

  Def* lower_store(Builder& b, const StoreGlobal& store) {
    const unsigned bits = piece_bits(store.value()->bit_size(), store.align());
    for (unsigned i = 0; i < store.value()->num_components(); ++i) {
      if ((store.write_mask() >> i & 1) == 0) continue;
      Def* pieces = b.bitcast(b.channel(store.value(), i), bits);
      for (unsigned k = 0; k < pieces->num_components(); ++k) {
        Def* dest = at(b, store.address(), bits, i * pieces->num_components() + k);
        b.store(dest, b.channel(pieces, k), store.access());
      }
    }
    return removed(b);
  }

  std::array<Variable*, 4> views_{};
};

/// A generic pointer may lead to either memory, so the two must take their numbers together.
AddressFormats formats_for(const Shader& shader) {
  bool has_generic = false;
  for_each_instr(shader, [&](const Instr& instr) { has_generic |= instr.shape == Shape::pointer(Mode::generic); });
  const AddressFormats all = AddressFormats::all(shader);
  AddressFormats formats;
  formats[Mode::global] = all[Mode::global];
  for (const Mode mode : {Mode::generic, Mode::function_temp, Mode::shader_temp}) {
    if (has_generic) formats[mode] = all[mode];
  }
  return formats;
}

}  // namespace

void access_globals_by_bytes(Shader& shader, std::span<Variable* const> variables, std::span<const Global> globals) {
  Arena scratch(shader.memory());
  const std::span<const Global*> places = scratch.array<const Global*>(shader.num_variables);
  for (size_t i = 0; i < variables.size(); ++i) places[variables[i]->index] = &globals[i];
  rewrite(shader, [&](Builder& b, Instr& instr) -> Def* {
    const auto* deref = instr.try_as<DerefVar>();
    if (!deref) return follow_parent(b, instr);
    const Global* global = places[deref->variable()->index];
    if (!global) return nullptr;
    Def* address = b.imm(shader.types.pointer_bits, kBlockAddress + global->offset);
    return b.deref_cast(b.int_to_ptr(Shape::pointer(Mode::global), address), deref->type(), Mode::global,
                        deref->type()->align);
  });
  shader.remove_variables([&](const Variable* variable) { return places[variable->index] != nullptr; });
  lower_explicit_io(shader, formats_for(shader));
  Views views;
  rewrite(shader, [&](Builder& b, Instr& instr) -> Def* { return views.lower(b, instr); });
}

}  // namespace spinir::nir::wrap
