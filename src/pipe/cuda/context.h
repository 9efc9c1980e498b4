#pragma once

#include <functional>
#include <map>

#include "pipe/cuda/api.h"
#include "pipe/device.h"
#include "pipe/disk_cache.h"

namespace spinir::pipe::cuda {

template <class Object>
using Owned = std::unique_ptr<Object, std::function<void(Object*)>>;

/// The compute capability times ten.
uint32_t capability_of(const Api& api, Ordinal device);

/// The ranges of the host's memory that the GPU can reach. Thread-safe.
class LockedMemory {
 public:
  /// The range is listed while the result lives.
  std::shared_ptr<void> add(Owned<void> start, uint64_t size);
  /// What keeps a range that holds these bytes, or null.
  std::shared_ptr<void> find(Address start, uint64_t size);
  bool holds(Address start, uint64_t size);

 private:
  struct Range {
    uint64_t size;
    std::weak_ptr<void> owner;
  };

  const Range* around(Address start, uint64_t size) const;

  std::mutex mutex_;
  std::map<Address, Range> ranges_;
};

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
  template <class Object, class Destroy>
  Owned<Object> own(Object* object, Destroy destroy) const {
    return {object, [this, destroy](Object* dead) {
              const Scope scope(*this);
              destroy(dead);
            }};
  }

  Owned<StreamObject> create_stream() const;
  Owned<EventObject> create_event(unsigned flags) const;

  const Api& api;
  const DeviceInfo info;
  const uint32_t capability;
  const uint32_t max_pitch;
  const DiskCache cache = DiskCache::from_environment();
  mutable LockedMemory locked;

 private:
  Ordinal device_;
  ContextObject* handle_ = nullptr;
};

}  // namespace spinir::pipe::cuda
