// Generated from vk.xml.
<%
    import sys

    script, xml = inputs
    sys.path.append(str(script.parent))
    from registry import Registry

    registry = Registry(xml)
    capabilities = {
        name: entry["enumerant"]
        for entry in grammar.kinds["Capability"]["enumerants"]
        for name in [entry["enumerant"], *entry.get("aliases", [])]
    }
%>\
#include "pipe/vulkan/registry.h"

#include <cstddef>

namespace spinir::pipe::vulkan {

std::span<const CapabilityRule> capability_rules() {
  static constexpr CapabilityRule kRules[] = {
% for name, condition in registry.rules("spirvcapability"):
  % if name in capabilities:
      {spv::Capability::${capabilities[name]}, {${condition}}},
  % endif
% endfor
  };
  return kRules;
}

std::span<const ExtensionRule> extension_rules() {
  static constexpr ExtensionRule kRules[] = {
% for name, condition in registry.rules("spirvextension"):
      {"${name}", {${condition}}},
% endfor
  };
  return kRules;
}

size_t structure_size(VkStructureType type) {
  switch (type) {
% for name in [*registry.extending("VkPipelineShaderStageCreateInfo"), *registry.features]:
    case ${registry.structure_type(name)}: return sizeof(${name});
% endfor
    default: return 0;
  }
}

std::string_view result_name(VkResult result) {
  switch (result) {
% for name in registry.results:
    case ${name}: return "${name}";
% endfor
    default: return "an unknown result";
  }
}

}  // namespace spinir::pipe::vulkan
