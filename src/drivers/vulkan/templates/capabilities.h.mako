// Generated from vk.xml.
<%
    import sys

    script, xml, offer_script, table = inputs
    sys.path += [str(script.parent), str(offer_script.parent)]
    from offer import Offer

    offer = Offer(xml, table)
%>\
#pragma once

#include <string_view>
#include <vector>

#include "drivers/vulkan/object.h"

namespace spinir::icd {

/// Every feature once, though Vulkan has many in two structures.
struct Features : VkPhysicalDeviceFeatures {
% for name in offer.merged("Features"):
  VkBool32 ${name};
% endfor
};

/// Every property once.
struct Properties : VkPhysicalDeviceProperties {
% for name, field in offer.merged("Properties").items():
  ${field.declaration.replace(field.name, name)};
% endfor
};

/// Each fills the structures that it knows in a chain.
void write_chain(const Features& features, void* chain);
void write_chain(const Properties& properties, void* chain);

/// Throws if the request has a feature that is not supported.
Features requested_features(const VkDeviceCreateInfo& request, const Features& supported);

std::vector<VkExtensionProperties> instance_extensions();
std::vector<VkExtensionProperties> device_extensions(const Features& features);

}  // namespace spinir::icd
