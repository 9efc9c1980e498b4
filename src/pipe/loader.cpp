#include "pipe/loader.h"

#include <map>

#include "pipe/interp/device.h"

namespace spinir::pipe {
namespace {

struct Driver {
  std::string_view name;
  std::vector<DeviceEntry> (*probe)();
};

constexpr std::array kDrivers = {Driver{"interp", probe_interp}};

/// The selector of each device.
std::vector<std::string> selectors(const std::vector<DeviceEntry>& devices) {
  std::map<std::string, unsigned> counts;
  std::vector<std::string> names;
  names.reserve(devices.size());
  for (const DeviceEntry& device : devices)
    names.push_back(concat(device.info.driver, ":", counts[device.info.driver]++));
  return names;
}

}  // namespace

std::vector<DeviceEntry> list_devices(std::string_view driver) {
  std::vector<DeviceEntry> devices;
  for (const Driver& candidate : kDrivers) {
    if (!driver.empty() && driver != candidate.name) continue;
    for (DeviceEntry& device : candidate.probe()) devices.push_back(std::move(device));
  }
  return devices;
}

std::unique_ptr<Device> open_device(std::string_view selector) {
  const std::vector<DeviceEntry> devices = list_devices(selector.substr(0, selector.find(':')));
  const std::vector<std::string> names = selectors(devices);
  for (size_t i = 0; i < devices.size(); ++i) {
    if (selector == names[i] || selector == devices[i].info.driver) return devices[i].open();
  }
  std::string known;
  for (const std::string& name : selectors(list_devices())) known += concat(known.empty() ? "" : ", ", name);
  fail(ErrorCode::not_found, "there is no device '", selector, "'; the devices are ", known);
}

}  // namespace spinir::pipe
