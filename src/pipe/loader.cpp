#include "pipe/loader.h"

#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "pipe/cuda/device.h"
#include "pipe/interp/device.h"
#include "pipe/vulkan/device.h"

namespace spinir::pipe {
namespace {

struct Driver {
  std::string_view name;
  std::vector<DeviceEntry> (*probe)();
};

constexpr std::array kDrivers = {
    Driver{"interp", probe_interp},
#ifdef SPINIR_VULKAN
    Driver{"vulkan", probe_vulkan},
#endif
    Driver{"cuda", probe_cuda},
};

/// Those of one driver, or of all but `unwanted`.
std::vector<DeviceEntry> probe(std::string_view driver, std::string_view unwanted) {
  std::vector<DeviceEntry> devices;
  for (const Driver& candidate : kDrivers) {
    if (candidate.name == unwanted || (!driver.empty() && driver != candidate.name)) continue;
    std::ranges::move(candidate.probe(), std::back_inserter(devices));
  }
  return devices;
}

/// The selector of each device.
std::vector<std::string> selectors(const std::vector<DeviceEntry>& devices) {
  std::map<std::string, unsigned> counts;
  std::vector<std::string> names;
  names.reserve(devices.size());
  for (const DeviceEntry& device : devices)
    names.push_back(concat(device.info.driver, ":", counts[device.info.driver]++));
  return names;
}

[[noreturn]] void fail_to_find(const std::string& wanted, std::string_view unwanted = {}) {
  std::string known;
  for (const std::string& name : selectors(probe({}, unwanted))) known += concat(known.empty() ? "" : ", ", name);
  fail(ErrorCode::not_found, "there is no device ", wanted, "; the devices are ", known);
}

/// Zero unless the path leads to a character device.
dev_t node_number(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISCHR(status.st_mode) ? status.st_rdev : 0;
}

/// `place` is a render node or a link to one, or a PCI address, perhaps without its domain.
bool is_at(const DeviceInfo& info, std::string place) {
  if (place.starts_with('/')) return node_number(place) != 0 && node_number(place) == node_number(info.render_node);
  std::ranges::transform(place, place.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return !info.pci_address.empty() && (info.pci_address == place || info.pci_address == "0000:" + place);
}

/// The two tags of DRI_PRIME: `pci-0000_02_00_0`, and a vendor's and a device's id as in `1002:73bf`.
bool has_tag(const DeviceInfo& info, const std::string& tag) {
  std::string bus = "pci-" + info.pci_address;
  std::ranges::replace_if(bus, [](char letter) { return letter == ':' || letter == '.'; }, '_');
  std::array<char, 20> ids{};
  std::snprintf(ids.data(), ids.size(), "%04x:%04x", info.vendor_id, info.device_id);
  return (!info.pci_address.empty() && tag == bus) || tag == ids.data();
}

/// The first of a driver's devices, unless DRI_PRIME chooses another of its GPUs.
const DeviceEntry& default_device(const std::vector<DeviceEntry>& devices) {
  const auto gpus =
      std::ranges::count_if(devices, [](const auto& device) { return device.info.kind != DeviceKind::cpu; });
  const char* setting = secure_getenv("DRI_PRIME");
  if (!setting || *setting == '\0' || gpus == 0) return devices[0];
  std::string tag = setting;
  if (tag.ends_with('!')) tag.pop_back();
  uint32_t index = 0;
  if (std::from_chars(tag.data(), tag.data() + tag.size(), index).ptr == tag.data() + tag.size())
    return devices[std::min<size_t>(index, gpus - 1)];
  const auto found = std::ranges::find_if(devices, [&](const auto& device) { return has_tag(device.info, tag); });
  if (found == devices.end()) fail_to_find(concat("for DRI_PRIME=", setting));
  return *found;
}

bool is_driver(std::string_view name) { return std::ranges::find(kDrivers, name, &Driver::name) != kDrivers.end(); }

/// Empty only if the selector names the unwanted driver.
std::vector<DeviceEntry> selected_devices(std::string_view selector, std::string_view unwanted = {}) {
  const std::string_view first = selector.substr(0, selector.find(':'));
  if (is_driver(first) && first == unwanted) return {};
  std::vector<DeviceEntry> devices = probe(is_driver(first) ? first : "", unwanted);
  if (is_driver(selector) && !devices.empty()) return devices;
  const std::string place(selector.substr(is_driver(first) ? std::min(first.size() + 1, selector.size()) : 0));
  const std::vector<std::string> names = selectors(devices);
  for (size_t i = 0; i < devices.size(); ++i) {
    if (selector == names[i] || is_at(devices[i].info, place)) return {devices[i]};
  }
  fail_to_find(concat("'", selector, "'"), unwanted);
}

}  // namespace

std::vector<DeviceEntry> list_devices(std::string_view driver) { return probe(driver, {}); }

std::vector<DeviceEntry> offered_devices(std::string_view unwanted) {
  const char* selector = secure_getenv("SPINIR_DEVICE");
  if (selector && *selector != '\0') return selected_devices(selector, unwanted);
  std::vector<DeviceEntry> devices = probe({}, unwanted);
  // Of two ways to one kind of processor, the direct one comes first.
  std::ranges::stable_sort(devices, {}, [](const DeviceEntry& device) {
    return std::pair(device.info.kind == DeviceKind::cpu, device.info.driver == "vulkan");
  });
  return devices;
}

std::unique_ptr<Device> open_device(std::string_view selector) {
  const std::vector<DeviceEntry> devices = selected_devices(selector);
  return (is_driver(selector) ? default_device(devices) : devices[0]).open();
}

}  // namespace spinir::pipe
