#include "judge.h"

#include <set>
#include <spirv-tools/libspirv.hpp>
#include <vector>

#include "spinir/nir/clone.h"
#include "spinir/nir/optimize.h"
#include "spinir/nir/reflect.h"
#include "spinir/util/error.h"

namespace spinir::test {
namespace {

using nir::TypeKind;
using Facts = std::set<std::string>;

struct Rules {
  spv_target_env environment;
  bool scalar_layout;
  bool maintenance;  ///< What VK_KHR_maintenance4, 8 and 9 allow.
};

std::vector<Rules> rules_for(uint32_t version) {
  constexpr std::array kFirst = {SPV_ENV_VULKAN_1_0, SPV_ENV_VULKAN_1_1,           SPV_ENV_VULKAN_1_1,
                                 SPV_ENV_VULKAN_1_1, SPV_ENV_VULKAN_1_1_SPIRV_1_4, SPV_ENV_VULKAN_1_2,
                                 SPV_ENV_VULKAN_1_3};
  const spv_target_env first = kFirst.at(version >> 8 & 0xff);
  return {{first, false, false},
          {first, true, false},
          {SPV_ENV_VULKAN_1_4, false, false},
          {SPV_ENV_VULKAN_1_4, true, false},
          {SPV_ENV_VULKAN_1_4, true, true}};
}

std::string validate(std::span<const uint32_t> words, const Rules& rules) {
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(rules.scalar_layout);
  options.SetWorkgroupScalarBlockLayout(rules.scalar_layout);
  options.SetAllowLocalSizeId(rules.maintenance);
  options.SetAllowOffsetTextureOperand(rules.maintenance);
  options.SetAllowVulkan32BitBitwise(rules.maintenance);
  options.SetFriendlyNames(false);
  spvtools::SpirvTools tools(rules.environment);
  std::string messages = "spirv-val: ";
  tools.SetMessageConsumer(
      [&](spv_message_level_t, const char*, const spv_position_t&, const char* message) { messages += message; });
  return tools.Validate(words.data(), words.size(), options) ? "" : messages;
}

std::string describe(const nir::Decorations& decorations) {
  // Vulkan demands these two in places where an original may lack them.
  const nir::Qualifier qualifiers =
      decorations.qualifiers & ~(nir::Qualifier::aliased_pointer | nir::Qualifier::only_declared);
  std::string text = concat(" ", decorations.builtin, " qualifiers=", static_cast<uint32_t>(qualifiers),
                            " access=", static_cast<uint32_t>(decorations.access & ~nir::Access::non_uniform));
  for (unsigned i = 0; i < nir::kNumFields; ++i) {
    const auto field = static_cast<nir::Field>(i);
    if (decorations.get(field) && field != nir::Field::alignment)
      text += concat(" ", field, "=", *decorations.get(field));
  }
  return text;
}

std::string describe(const nir::Constant& constant) {
  return constant.kind == nir::ConstantKind::spec ? concat("spec", constant.spec_id, "=", constant.value)
                                                  : concat(constant.value);
}

std::string describe(const nir::Type& type) {
  if (type.is_scalar_or_vector()) return concat(&type);
  if (type.is(TypeKind::pointer)) return concat(type.shape);
  std::string text =
      concat(type.kind, "(", type.base, " ", type.dim, " ", type.format, " flags=", static_cast<uint32_t>(type.flags),
             " length=", type.length.open ? describe(*type.length.open) : concat(type.length.value),
             " stride=", type.stride.value, " ", type.element ? describe(*type.element) : "");
  for (const nir::Member& member : type.members)
    text += concat(member.offset.value, ": ", describe(*member.type), describe(*member.decorations), "; ");
  return text + ")";
}

struct Interface {
  explicit Interface(const nir::Shader& shader) {
    const nir::Reflection reflection = nir::reflect(shader, shader.entry_point());
    const auto add = [&](const auto& globals) {
      for (const auto& global : globals) {
        const nir::Variable& variable = *global.variable;
        const bool is_needed =
            global.is_used || variable.mode == nir::Mode::shader_in || variable.mode == nir::Mode::shader_out;
        note(concat(variable.mode, " ", describe(*variable.type), describe(variable.decorations)), is_needed);
      }
    };
    add(reflection.resources);
    add(reflection.inputs);
    add(reflection.outputs);
    add(reflection.push_constants);
    for (const nir::Constant* constant : reflection.spec_constants)
      note(concat(constant->type, " ", describe(*constant)), false);
    note(concat(reflection.entry->stage, " ", reflection.entry->name), true);
    for (const nir::ModeSetting& setting : reflection.entry->modes) {
      std::string text(name_of(setting.mode));
      for (const nir::Constant* operand : setting.operands) text += operand ? concat(" ", describe(*operand)) : "";
      note(text, true);
    }
  }

  void note(const std::string& fact, bool is_needed) {
    all.insert(fact);
    if (is_needed) needed.insert(fact);
  }

  Facts all;
  Facts needed;
};

}  // namespace

std::string objections(std::span<const uint32_t> output, std::span<const uint32_t> original) {
  std::string found;
  for (const Rules& rules : rules_for(output[1])) {
    found = validate(output, rules);
    if (found.empty() || original.empty() || validate(original, rules).empty()) break;
  }
  return found;
}

std::string interface_changes(const nir::Shader& output, const nir::Shader& original) {
  const nir::ShaderPtr optimized = nir::clone(original);
  nir::optimize(*optimized);
  const Interface ours(output);
  const Interface theirs(original);
  std::string changes;
  for (const std::string& fact : ours.all) changes += theirs.all.contains(fact) ? "" : concat("gained: ", fact, "\n");
  for (const std::string& fact : Interface(*optimized).needed)
    changes += ours.all.contains(fact) ? "" : concat("lost: ", fact, "\n");
  return changes;
}

}  // namespace spinir::test
