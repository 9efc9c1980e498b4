#pragma once

#include <list>

#include "drivers/opencl/image_layout.h"
#include "drivers/opencl/storage.h"

namespace spinir::opencl {

constexpr cl_mem_flags kKernelAccess = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags kHostAccess = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags kHostPointer = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// Throws unless the flags are known and go together.
void check_flags(cl_mem_flags flags);
/// Throws unless there is a pointer exactly if the flags speak of one.
void check_host_pointer(cl_mem_flags flags, const void* pointer);
/// The flags of an object that lies in a buffer. Throws if they would allow more than the buffer's do.
cl_mem_flags inherit_flags(cl_mem_flags flags, cl_mem_flags of_buffer);
/// There are no properties, but an empty list is not the same as none.
std::vector<cl_mem_properties> memory_properties(const cl_mem_properties* list);

struct MemoryDescription {
  cl_mem_flags flags = 0;
  size_t size = 0;
  std::byte* host = nullptr;  ///< Under CL_MEM_USE_HOST_PTR.
  size_t offset = 0;          ///< In the storage.
  std::optional<ImageLayout> image{};
  std::vector<cl_mem_properties> properties{};
};

/// A buffer, a sub-buffer or an image. Thread-safe.
class MemoryObject : public Object<MemoryObject, cl_mem, CL_INVALID_MEM_OBJECT>, public MemoryDescription {
 public:
  struct Mapping {
    std::byte* pointer;
    Box box;  ///< In bytes for a buffer.
    bool writes;
  };

  /// Names an object without owning it, as section 5.9.2 asks of a kernel's arguments.
  class Link {
   public:
    explicit Link(MemoryObject& target) : target_(&target) {}

    /// Null once the object has gone.
    Ref<MemoryObject> lock();
    void cut();

   private:
    std::mutex mutex_;
    MemoryObject* target_;
  };

  /// With a `container` it is a part of that buffer.
  MemoryObject(Context& owner, MemoryDescription description, MemoryObject* container = nullptr);
  ~MemoryObject() { link->cut(); }

  bool has(cl_mem_flags any) const { return (flags & any) != 0; }
  /// These throw CL_INVALID_MEM_OBJECT for the other kind.
  void check_buffer() const { check(!image, CL_INVALID_MEM_OBJECT); }
  const ImageLayout& checked_image() const;
  void check_range(size_t start, size_t count) const { check(start <= size && count <= size - start); }
  void check_host_access(bool reads, bool writes) const;

  /// Allocates on first use. The result stays as long as the object does.
  const Replica& on(Device& device);
  /// Whether work must hold the object until it is done, and acquire() it.
  bool needs_tracking() const;
  void acquire(Device& device, bool writes);

  void add_mapping(const Mapping& mapping);
  /// Ends the oldest mapping with this pointer. Throws if there is none.
  Mapping take_mapping(const void* pointer);
  cl_uint num_mappings() const;

  const std::shared_ptr<Link> link = std::make_shared<Link>(*this);
  const Ref<Context> context;
  const Ref<MemoryObject> parent;
  DestructorCallbacks destructor_callbacks;  ///< They run after the storage has gone, and before the parent's.
  const std::shared_ptr<Storage> storage;

 private:
  Replica make_replica(Device& device) const;

  std::vector<Lazy<Replica>> replicas_{context->devices.size()};
  mutable std::mutex mutex_;
  std::list<Mapping> mappings_;
};

}  // namespace spinir::opencl
