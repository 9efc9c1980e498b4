#pragma once

#include <sys/types.h>

#include "pipe/device.h"

namespace spinir::pipe {

/// The kernel's interface to a GPU.
struct RenderNode {
  std::string path;
  dev_t number = 0;
  std::string pci_address;  ///< Empty on other buses.
  std::string kernel_driver;
};

/// Empty where there is no /dev/dri. No node is opened, so none needs permission.
std::vector<RenderNode> list_render_nodes();

/// As DeviceInfo::pci_address spells it.
std::string pci_address(uint32_t domain, uint32_t bus, uint32_t device, uint32_t function);

/// Completes `info` from the node that has this number, unless that is zero, or else from the one at its PCI address.
void match_render_node(DeviceInfo& info, dev_t number, std::span<const RenderNode> nodes);

}  // namespace spinir::pipe
