// Generated from vk.xml.
<%
    import sys

    script, xml, offer_script, table = inputs
    sys.path += [str(script.parent), str(offer_script.parent)]
    from offer import Offer

    offer = Offer(xml, table)
%>\
#include "drivers/vulkan/capabilities.h"

#include <cstring>

namespace spinir::icd {

% for kind in ("Features", "Properties"):
void write_chain(const ${kind}& all, void* chain) {
  for (auto* link = static_cast<VkBaseOutStructure*>(chain); link; link = link->pNext) {
  % for struct, members in offer.structures(kind).items():
    if (link->sType == ${offer.structure_type(struct)}) {
      auto& part = *reinterpret_cast<${struct}*>(link);
    % for name, field in members.items():
      std::memcpy(&part.${field.name}, &all.${name}, sizeof all.${name});
    % endfor
    }
  % endfor
  }
}

% endfor
Features requested_features(const VkDeviceCreateInfo& request, const Features& supported) {
  Features enabled{};
  const auto enable = [&](VkBool32 is_wanted, VkBool32 Features::* feature, const char* name) {
    if (!is_wanted) return;
    if (!(supported.*feature)) throw Failure(VK_ERROR_FEATURE_NOT_PRESENT, concat("the device lacks ", name));
    enabled.*feature = VK_TRUE;
  };
  const auto* chained = find_in_chain<VkPhysicalDeviceFeatures2>(request.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  if (const VkPhysicalDeviceFeatures* part = chained ? &chained->features : request.pEnabledFeatures) {
% for name in (member.findtext("name") for member in offer.structs["VkPhysicalDeviceFeatures"].iterfind("member")):
    enable(part->${name}, &Features::${name}, "${name}");
% endfor
  }
% for struct, members in offer.structures("Features").items():
  if (const auto* part = find_in_chain<${struct}>(request.pNext, ${offer.structure_type(struct)})) {
  % for name in members:
    enable(part->${name}, &Features::${name}, "${name}");
  % endfor
  }
% endfor
  return enabled;
}

std::vector<VkExtensionProperties> instance_extensions() {
  return {
% for extension in offer.extensions:
  % if extension.is_for_instance:
      {"${extension.name}", ${extension.version}},
  % endif
% endfor
  };
}

std::vector<VkExtensionProperties> device_extensions(const Features& features) {
  const struct {
    const char* name;
    uint32_t version;
    VkBool32 is_offered;
  } rows[] = {
% for extension in offer.extensions:
  % if not extension.is_for_instance:
      {"${extension.name}", ${extension.version}, ${f"features.{extension.feature}" if extension.feature else "VK_TRUE"}},
  % endif
% endfor
  };
  std::vector<VkExtensionProperties> offered;
  for (const auto& row : rows) {
    if (!row.is_offered) continue;
    offered.push_back({.specVersion = row.version});
    copy_text(offered.back().extensionName, row.name);
  }
  return offered;
}

}  // namespace spinir::icd
