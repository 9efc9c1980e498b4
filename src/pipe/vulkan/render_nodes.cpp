#include "pipe/vulkan/render_nodes.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <xf86drm.h>

#include <algorithm>
#include <climits>
#include <cstdio>

namespace spinir::pipe {
namespace {

std::string kernel_driver(dev_t number) {
  const std::string link = concat("/sys/dev/char/", major(number), ":", minor(number), "/device/driver");
  std::string target(PATH_MAX, '\0');
  target.resize(std::max<ssize_t>(readlink(link.c_str(), target.data(), target.size()), 0));
  return target.substr(target.rfind('/') + 1);
}

}  // namespace

std::string pci_address(uint32_t domain, uint32_t bus, uint32_t device, uint32_t function) {
  std::array<char, 40> text{};
  std::snprintf(text.data(), text.size(), "%04x:%02x:%02x.%x", domain, bus, device, function);
  return text.data();
}

std::vector<RenderNode> list_render_nodes() {
  std::vector<drmDevicePtr> devices(std::max(drmGetDevices2(0, nullptr, 0), 0));
  if (devices.empty()) return {};
  devices.resize(std::clamp<int>(drmGetDevices2(0, devices.data(), devices.size()), 0, devices.size()));
  std::vector<RenderNode> nodes;
  for (const drmDevice* device : devices) {
    struct stat status{};
    if ((device->available_nodes & 1 << DRM_NODE_RENDER) == 0 || stat(device->nodes[DRM_NODE_RENDER], &status) != 0)
      continue;
    const drmPciBusInfo* pci = device->bustype == DRM_BUS_PCI ? device->businfo.pci : nullptr;
    nodes.push_back({device->nodes[DRM_NODE_RENDER], status.st_rdev,
                     pci ? pci_address(pci->domain, pci->bus, pci->dev, pci->func) : "",
                     kernel_driver(status.st_rdev)});
  }
  drmFreeDevices(devices.data(), devices.size());
  return nodes;
}

void match_render_node(DeviceInfo& info, dev_t number, std::span<const RenderNode> nodes) {
  auto node = std::ranges::find(nodes, number, &RenderNode::number);
  if (node == nodes.end() && !info.pci_address.empty())
    node = std::ranges::find(nodes, info.pci_address, &RenderNode::pci_address);
  if (node == nodes.end()) return;
  info.render_node = node->path;
  info.kernel_driver = node->kernel_driver;
  if (!node->pci_address.empty()) info.pci_address = node->pci_address;
}

}  // namespace spinir::pipe
