#pragma once

#include "backend/interp/image.h"
#include "pipe/device.h"

namespace spinir::pipe::cuda {

/// Texels in a buffer of the device, laid out as the interpreter's are.
class LinearImage final : public Image {
 public:
  LinearImage(Device& device, const ImageInfo& description);

  std::shared_ptr<Buffer> buffer;
  interp::Image whole;  ///< Its pointers are the device's addresses.
};

}  // namespace spinir::pipe::cuda
