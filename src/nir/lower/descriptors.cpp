#include <algorithm>

#include "nir/lower/derefs.h"
#include "nir/lower/tex_edit.h"
#include "spinir/nir/lower_interface.h"
#include "spinir/nir/rewrite.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

std::optional<BindingPoint> binding_of(const Variable& variable) {
  const auto binding = variable.decorations.get(Field::binding);
  if (!binding) return std::nullopt;
  return BindingPoint{variable.decorations.get(Field::descriptor_set).value_or(0), *binding};
}

bool is_descriptor(const Variable& variable) {
  return variable.mode == Mode::ubo || variable.mode == Mode::ssbo || variable.mode == Mode::uniform;
}

uint64_t count_descriptors(const Type* type, uint32_t unsized_count) {
  uint64_t count = 1;
  for (; type->is(TypeKind::array); type = type->element) {
    count *= type->length.value != 0 ? type->length.value : unsized_count;
    count = std::min<uint64_t>(count, UINT32_MAX);
  }
  return count;
}

/// Finds entries by their binding point.
template <class Entry, BindingPoint Entry::* kKey>
class Sorted {
 public:
  Sorted(std::span<const Entry> entries, Arena& scratch) : entries_(scratch.copy(entries)) {
    std::ranges::sort(entries_, {}, kKey);
    const auto twice = std::ranges::adjacent_find(entries_, {}, kKey);
    if (twice != entries_.end())
      fail(ErrorCode::invalid, "set ", (*twice.*kKey).set, ", binding ", (*twice.*kKey).binding, " is listed twice");
  }

  const Entry* find(BindingPoint point) const {
    const auto found = std::ranges::lower_bound(entries_, point, {}, kKey);
    return found != entries_.end() && *found.*kKey == point ? &*found : nullptr;
  }

 private:
  std::span<Entry> entries_;
};

using Layout = Sorted<LayoutBinding, &LayoutBinding::point>;

class DescriptorLowering {
 public:
  DescriptorLowering(Builder& b, const Layout& layout) : b_(b), layout_(layout) {}

  Def* lower(Instr& instr) {
    if (const auto* tex = instr.try_as<Tex>()) return lower_tex(*tex);
    if (instr.op >= Op::image_deref_load && instr.op <= Op::image_deref_order) return lower_image(instr);
    const auto* resource = instr.try_as<VulkanResourceIndex>();
    if (!resource) return nullptr;
    Def* index = flat_index({resource->desc_set(), resource->binding()}, resource->element());
    index->flags |= instr.flags & InstrFlags::non_uniform;
    return instr.num_components() == 1 ? index : b_.vec({index, b_.imm32(0)});
  }

 private:
  // Casts and pairs only come a few at a time, unless a module was made to waste time.
  static constexpr unsigned kLongestChain = 64;

  Def* flat_index(BindingPoint point, Def* element) {
    const LayoutBinding* binding = layout_.find(point);
    if (!binding || binding->count == 0)
      fail(ErrorCode::not_found, "the shader uses set ", point.set, ", binding ", point.binding,
           ", which the layout lacks");
    const std::optional<uint64_t> known = element && binding->count > 1 ? element->as_constant() : 0;
    if (known) return b_.imm32(binding->first_index + std::min<uint64_t>(*known, binding->count - 1));
    Def* clamped = b_.umin(element, b_.imm32(binding->count - 1));
    return b_.iadd(clamped, b_.imm32(binding->first_index));
  }

  static const Def* parent_of(const Def* def, bool wants_sampler) {
    if (def->op == Op::deref_sampled_image) return def->src(wants_sampler ? 1 : 0);
    const bool is_link = def->op == Op::deref_array || def->op == Op::deref_cast || def->op == Op::load_deref;
    return is_link && def->src(0)->shape == Shape::pointer(Mode::uniform) ? def->src(0) : nullptr;
  }

  // Null for a handle that is an argument, lives in a heap or was chosen at run time.
  static const Variable* origin(const Def* def, bool wants_sampler) {
    for (unsigned i = 0; def && i < kLongestChain; ++i, def = parent_of(def, wants_sampler)) {
      const auto* root = def->try_as<DerefVar>();
      if (root) return binding_of(*root->variable()) ? root->variable() : nullptr;
    }
    return nullptr;
  }

  Def* index_of(const Def* handle, bool wants_sampler) {
    Def* element = nullptr;
    for (const Def* def = handle; def; def = parent_of(def, wants_sampler)) {
      if (def->op != Op::deref_array) continue;
      Def* step = b_.u2u(def->src(1), 32);
      if (const uint64_t count = count_descriptors(def->type(), 1); count != 1) step = b_.imul(step, b_.imm32(count));
      element = element ? b_.iadd(element, step) : step;
    }
    return flat_index(*binding_of(*origin(handle, wants_sampler)), element);
  }

  static bool samples(Op op) {
    return (op >= Op::tex && op <= Op::txd) || (op >= Op::lod && op <= Op::tg4_implicit_lod) ||
           op >= Op::sample_weighted_qcom;
  }

  Def* lower_tex(const Tex& tex) {
    TexEdit edit(tex);
    Def* texture = edit[TexSrc::texture_deref];
    Def* sampler = edit[TexSrc::sampler_deref];
    if (!sampler && texture && samples(tex.op)) sampler = texture;
    const bool has_texture = origin(texture, false) != nullptr;
    const bool has_sampler = origin(sampler, true) != nullptr;
    // A combined image gives up its deref only when both of its indices are known.
    if (sampler == texture ? !has_texture || !has_sampler : !has_texture && !has_sampler) return nullptr;
    if (has_texture) {
      edit[TexSrc::texture_offset] = index_of(texture, false);
      edit[TexSrc::texture_deref] = nullptr;
    }
    if (has_sampler) {
      edit[TexSrc::sampler_offset] = index_of(sampler, true);
      edit[TexSrc::sampler_deref] = nullptr;
    }
    return edit.emit(b_);
  }

  Def* lower_image(const Instr& instr) {
    const Def* image = instr.src(0);
    if (!origin(image, false)) return nullptr;
    constexpr unsigned kToTwin = static_cast<unsigned>(Op::image_load) - static_cast<unsigned>(Op::image_deref_load);
    const auto op = static_cast<Op>(static_cast<unsigned>(instr.op) + kToTwin);
    Instr* twin = b_.emit(op, instr.shape, {index_of(image, false)}, {image->type()}, {}, instr.srcs().subspan(1));
    std::ranges::copy(instr.indices(), twin->indices().begin());
    twin->flags = instr.flags;
    return twin;
  }

  Builder& b_;
  const Layout& layout_;
};

}  // namespace

bool remap_bindings(Shader& shader, std::span<const BindingMove> moves) {
  Arena scratch(shader.memory());
  const Sorted<BindingMove, &BindingMove::from> sorted(moves, scratch);
  bool progress = false;
  const auto moved = [&](BindingPoint point) {
    const BindingMove* move = sorted.find(point);
    progress |= move && move->to != point;
    return move ? move->to : point;
  };
  for (Variable* variable : shader.variables) {
    const auto point = binding_of(*variable);
    if (!point || !sorted.find(*point)) continue;
    const BindingPoint to = moved(*point);
    variable->decorations.set(Field::descriptor_set, to.set);
    variable->decorations.set(Field::binding, to.binding);
  }
  for_each_instr(shader, [&](Instr& instr) {
    const auto* resource = instr.try_as<VulkanResourceIndex>();
    if (!resource) return;
    const BindingPoint to = moved({resource->desc_set(), resource->binding()});
    *instr.find(Index::desc_set) = to.set;
    *instr.find(Index::binding) = to.binding;
  });
  return progress;
}

Vector<LayoutBinding> packed_layout(const Shader& shader, uint32_t unsized_count) {
  Vector<LayoutBinding> layout(shader.memory());
  for (const Variable* variable : shader.variables) {
    const auto point = binding_of(*variable);
    if (point && is_descriptor(*variable))
      layout.push_back({*point, static_cast<uint32_t>(count_descriptors(variable->type, unsized_count))});
  }
  // Of variables that share a binding, the largest stays.
  std::ranges::sort(layout, {}, [](const LayoutBinding& each) { return std::pair(each.point, ~each.count); });
  const auto same_point = [](const LayoutBinding& a, const LayoutBinding& b) { return a.point == b.point; };
  layout.erase(std::unique(layout.begin(), layout.end(), same_point), layout.end());
  uint64_t next = 0;
  for (LayoutBinding& binding : layout) {
    binding.first_index = next;
    next += binding.count;
    if (next >= UINT32_MAX) fail(ErrorCode::limit, "the shader has more descriptors than an index can count");
  }
  return layout;
}

bool lower_descriptors(Shader& shader, std::span<const LayoutBinding> layout) {
  Arena scratch(shader.memory());
  const Layout sorted(layout, scratch);
  bool progress =
      rewrite(shader, [&](Builder& b, Instr& instr) -> Def* { return DescriptorLowering(b, sorted).lower(instr); });
  if (progress) remove_dead_derefs(shader);
  for (Variable* variable : shader.variables) {
    const auto point = binding_of(*variable);
    const LayoutBinding* binding = point && is_descriptor(*variable) ? sorted.find(*point) : nullptr;
    if (!binding) continue;
    progress |= variable->decorations.get(Field::driver_location) != binding->first_index;
    variable->decorations.set(Field::driver_location, binding->first_index);
  }
  return progress;
}

}  // namespace spinir::nir
