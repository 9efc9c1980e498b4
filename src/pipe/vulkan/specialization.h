#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "pipe/vulkan/api.h"
#include "spinir/nir/constant.h"
#include "spinir/util/error.h"

namespace spinir::pipe::vulkan {

/// `info` may be null. Throws if an entry lies outside its data.
inline std::vector<nir::SpecValue> values_of(const VkSpecializationInfo* info) {
  std::vector<nir::SpecValue> values;
  if (!info) return values;
  for (const VkSpecializationMapEntry& entry : std::span(info->pMapEntries, info->mapEntryCount)) {
    require(entry.offset <= info->dataSize && entry.size <= info->dataSize - entry.offset,
            "the specialisation constant ", entry.constantID, " lies outside the data");
    // No constant has such a size, so the entry can only name an id that the module lacks.
    if (entry.size == 0 || entry.size > sizeof(uint64_t)) continue;
    values.push_back({entry.constantID, 0});
    std::memcpy(&values.back().bits, static_cast<const char*>(info->pData) + entry.offset, entry.size);
  }
  return values;
}

}  // namespace spinir::pipe::vulkan
