#pragma once

#include <string_view>

#include "pipe/device.h"

namespace spinir::pipe {

/// A device that can be opened.
struct DeviceEntry {
  DeviceInfo info;
  std::function<std::unique_ptr<Device>()> open;
};

/// The devices of one driver, or of all. A driver whose library or hardware is absent has none.
std::vector<DeviceEntry> list_devices(std::string_view driver = {});

/// What an API driver offers, with GPUs first: the devices that SPINIR_DEVICE names, or else those of every driver but
/// `unwanted`. The variable has a selector as for open_device(), where a bare `DRIVER` stands for all its devices.
/// Throws ErrorCode::not_found if it names none. `unwanted` is never probed, and naming it gives no devices.
std::vector<DeviceEntry> offered_devices(std::string_view unwanted = {});

/// Opens `DRIVER`, which heeds DRI_PRIME, `DRIVER:INDEX` or `[DRIVER:]PLACE`, where a place is a render node or a PCI
/// address. Throws ErrorCode::not_found with the names that there are.
std::unique_ptr<Device> open_device(std::string_view selector);

}  // namespace spinir::pipe
