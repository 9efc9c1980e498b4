#include "outputs.h"

#include <cmath>
#include <map>

#include "spinir/nir/clone.h"
#include "spinir/nir/evaluate.h"
#include "spinir/nir/optimize.h"
#include "spinir/nir/rewrite.h"
#include "spinir/nir/specialize.h"
#include "spinir/util/error.h"

namespace spinir::test {
namespace {

using nir::Builder;
using nir::Def;
using nir::Mode;
using nir::Op;

// An index may come from an input, and then needs another round.
constexpr unsigned kRounds = 3;

/// Names a place by what survives a trip through SPIR-V. Empty if an index is not known yet.
std::string place_of(const Def* deref) {
  std::string path;
  for (; deref->op != Op::deref_var; deref = deref->src(0)) {
    if (deref->op != Op::deref_struct && (deref->op != Op::deref_array || !deref->src(1)->as_constant())) return "";
    path = concat(".", deref->op == Op::deref_struct ? deref->as<nir::DerefStruct>().member() : deref->src(1)->value(),
                  path);
  }
  const nir::Decorations& decorations = deref->as<nir::DerefVar>().variable()->decorations;
  std::string name = concat(deref->mode(), " ", decorations.builtin);
  for (const nir::Field field : {nir::Field::location, nir::Field::component, nir::Field::index,
                                 nir::Field::descriptor_set, nir::Field::binding})
    name += concat(" ", decorations.get(field).value_or(0));
  return name + path;
}

std::string component_of(const std::string& place, const Def* deref, unsigned i) {
  return deref->type()->is(nir::TypeKind::vector) ? concat(place, ".", i) : place;
}

Def* made_up_load(Builder& b, const nir::Instr& load) {
  const Def* deref = load.src(0);
  const bool is_given = deref->mode() == Mode::shader_in || deref->mode() == Mode::system ||
                        deref->mode() == Mode::ubo || deref->mode() == Mode::push_const;
  const std::string place = is_given && !load.shape.is_pointer() ? place_of(deref) : "";
  if (place.empty()) return nullptr;
  nir::Components values{};
  for (unsigned i = 0; i < load.num_components(); ++i) {
    const size_t hash = std::hash<std::string>{}(component_of(place, deref, i));
    values[i] = is_float(deref->type()->base)
                    ? nir::encode_float(0.1 + static_cast<double>(hash % 1009) / 1009, load.bit_size())
                    : hash % 3;
  }
  return b.load_const(load.shape, values);
}

Def* made_up_texel(Builder& b, const nir::Tex& tex) {
  if (tex.op > Op::txd || tex.sparse() || tex.dest_type() != nir::BaseType::float32) return nullptr;
  Def* sum = b.fold_components(Op::fadd, tex.get(nir::TexSrc::coord));
  std::array<nir::AluSrc, 4> parts;
  for (unsigned i = 0; i < tex.num_components(); ++i) parts[i] = b.fabs(b.fsin(b.fadd(sum, b.imm_float(32, i))));
  return b.vec(std::span(parts).first(tex.num_components()));
}

std::map<std::string, double> outputs_of(const nir::Shader& source) {
  const nir::ShaderPtr shader = nir::clone(source);
  nir::specialize(*shader, {.close_rest = true});
  const auto make_up = [](Builder& b, nir::Instr& instr) -> Def* {
    if (const auto* tex = instr.try_as<nir::Tex>()) return made_up_texel(b, *tex);
    return instr.op == Op::load_deref ? made_up_load(b, instr) : nullptr;
  };
  for (unsigned round = 0; round < kRounds && (nir::rewrite(*shader, make_up) || round == 0); ++round)
    nir::optimize(*shader, {.inline_all = true, .max_unroll_iterations = 8});

  std::map<std::string, double> outputs;
  const nir::Function& main = *shader->entry_point().function;
  for (const nir::Instr* instr = main.first_block->next ? nullptr : main.first_block->first; instr;
       instr = instr->next) {
    const auto* store = instr->try_as<nir::StoreDeref>();
    if (!store || store->deref()->mode() != Mode::shader_out) continue;
    const Def* value = store->value();
    for (unsigned i = 0; i < value->num_components(); ++i) {
      if ((store->write_mask() >> i & 1) == 0) continue;
      double& output = outputs[component_of(place_of(store->deref()), store->deref(), i)] = NAN;
      if (value->op != Op::load_const) continue;
      output = is_float(store->deref()->type()->base) ? nir::decode_float(value->value(i), value->bit_size())
                                                      : static_cast<double>(value->value(i));
    }
  }
  return outputs;
}

}  // namespace

std::optional<std::string> output_changes(const nir::Shader& a, const nir::Shader& b) {
  if (a.entry_point().stage != nir::Stage::vertex && a.entry_point().stage != nir::Stage::fragment) return std::nullopt;
  const std::map<std::string, double> others = outputs_of(b);
  std::optional<std::string> changes;
  for (const auto& [place, value] : outputs_of(a)) {
    const auto other = others.find(place);
    if (other == others.end() || !std::isfinite(value) || !std::isfinite(other->second)) continue;
    const bool is_close = std::abs(value - other->second) <= 2e-3 * std::max(1.0, std::abs(value));
    changes =
        changes.value_or("") +
        (is_close ? "" : concat(place, ": ", std::to_string(value), " was ", std::to_string(other->second), "\n"));
  }
  return changes;
}

}  // namespace spinir::test
