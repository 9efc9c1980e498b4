#pragma once

#include <algorithm>

#include "nir/node_map.h"

namespace spinir::nir {

/// The sizes that an API's user works with. Type::size pads a vec3 to four components, as only OpenCL does.
class DeclaredSizes {
 public:
  DeclaredSizes(const Shader& shader, Arena& scratch)
      : pads_vectors_(shader.environment == Environment::opencl), sizes_(scratch) {}

  uint32_t of(const Type* type) {
    return sizes_.get(type, [&](Node node) { return node.type ? measure(*node.type) : 0; });
  }

 private:
  uint32_t measure(const Type& type) const {
    if (pads_vectors_) return type.size;
    if (type.is(TypeKind::vector) && !type.has_layout) return type.length.value * type.step();
    if (!has(type.flags, TypeFlags::explicit_layout)) return type.size;
    uint32_t end = 0;
    for (const Member& member : type.members) end = std::max(end, member.offset.value + sizes_[member.type]);
    return end;
  }

  bool pads_vectors_;
  NodeMap<uint32_t> sizes_;
};

}  // namespace spinir::nir
