#pragma once

#include <functional>

#include "pipe/cuda/api.h"
#include "pipe/device.h"

namespace spinir::pipe::cuda {

template <class Object>
using Owned = std::unique_ptr<Object, std::function<void(Object*)>>;

/// The compute capability times ten.
uint32_t capability_of(const Api& api, Ordinal device);

/// A GPU's primary context, which it shares with the process's other users of CUDA.
class Context {
 public:
  /// Makes the context current on this thread, and then puts back the one that was.
  class Scope {
   public:
    explicit Scope(const Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const Api& api_;
    bool is_pushed_;
  };

  Context(const Api& functions, Ordinal device, DeviceInfo description);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  /// Any thread may let go of the result.
  template <class Object>
  Owned<Object> own(Object* object, Result (*destroy)(Object*)) const {
    return {object, [this, destroy](Object* dead) {
              const Scope scope(*this);
              destroy(dead);
            }};
  }

  const Api& api;
  const DeviceInfo info;
  const uint32_t capability;
  const uint32_t max_pitch;
  const Extent max_groups;

 private:
  Ordinal device_;
  ContextObject* handle_ = nullptr;
};

/// Plain memory of the GPU, or locked memory of the host, which has one address on both sides.
class CudaBuffer final : public Buffer {
 public:
  CudaBuffer(const Context& context, uint64_t bytes, Placement placement);
  CudaBuffer(const CudaBuffer&) = delete;
  CudaBuffer& operator=(const CudaBuffer&) = delete;
  ~CudaBuffer() override;

 private:
  const Context& context_;
};

/// Zero for a null range. Throws unless the range is within its buffer.
Address address_of(const BufferRange& range);

[[noreturn]] void refuse_images();

}  // namespace spinir::pipe::cuda
