#include "backend/spirv/declarations.h"
#include "mapping/mapping.h"

namespace spinir::backend::spirv {
namespace {

using nir::Access;
using nir::Builtin;
using nir::Stage;
using spv::Decoration;

template <class Flags, class Visit>
void for_each_bit(Flags mask, const Visit& visit) {
  for (auto bits = static_cast<uint32_t>(mask); bits != 0; bits &= bits - 1) visit(static_cast<Flags>(bits & -bits));
}

}  // namespace

void Declarations::annotate(Id target, std::optional<uint32_t> member, Decoration decoration, Operands values) {
  OperandList operands{target};
  if (member) operands.add(*member);
  operands.add(decoration);
  operands.add(values);
  writer_.annotate(member ? spv::Op::MemberDecorate : spv::Op::Decorate, operands);
}

void Declarations::decorate(Id target, Decoration decoration, Operands values) {
  annotate(target, std::nullopt, features_.use(decoration), values);
}

// The grammar lists the capabilities of Layer and ViewportIndex, but only Vulkan says which stage needs which.
void Declarations::require_for_builtin(Builtin builtin) {
  const spv::BuiltIn written = *mapping::to_spirv_built_in(builtin);
  // A block declares these whether or not it uses them, so they count when they are accessed.
  if (builtin == Builtin::clip_distance || builtin == Builtin::cull_distance) return;
  if (builtin == Builtin::layer || builtin == Builtin::viewport_index) {
    const Capability core = builtin == Builtin::layer ? Capability::ShaderLayer : Capability::ShaderViewportIndex;
    for (const nir::EntryPoint* entry : shader_.entry_points) {
      if (entry->stage == Stage::geometry && builtin == Builtin::viewport_index)
        features_.suggest(Capability::MultiViewport);
      if (entry->stage == Stage::vertex || entry->stage == Stage::tess_eval)
        features_.require_any(std::array{core, Capability::ShaderViewportIndexLayerEXT}, name_of(written));
    }
  }
  features_.use(written);
}

void Declarations::decorate(Id target, std::optional<uint32_t> member, const nir::Decorations& decorations) {
  const auto add = [&](std::optional<Decoration> decoration) {
    if (decoration) annotate(target, member, features_.use(*decoration), {});
  };
  if (decorations.builtin != Builtin::none) {
    require_for_builtin(decorations.builtin);
    annotate(target, member, Decoration::BuiltIn, {*mapping::to_spirv_built_in(decorations.builtin)});
  }
  for (unsigned at = 0; at < nir::kNumFields; ++at) {
    const auto field = static_cast<nir::Field>(at);
    const auto value = decorations.get(field);
    const auto decoration =
        value && field != nir::Field::alignment ? mapping::to_spirv_decoration(field) : std::nullopt;
    if (decoration) annotate(target, member, features_.use(*decoration), {*value});
  }
  for_each_bit(decorations.qualifiers, [&](nir::Qualifier bit) { add(mapping::to_spirv_decoration(bit)); });
  // The Vulkan memory model has the first two on each access instead.
  const Access unsaid = shader_.vulkan_memory_model ? Access::coherent | Access::volatile_ : Access::none;
  for_each_bit(decorations.access & ~(unsaid | Access::non_uniform),
               [&](Access bit) { add(mapping::to_spirv_decoration(bit)); });
}

}  // namespace spinir::backend::spirv
