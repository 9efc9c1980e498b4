#pragma once

#include "drivers/vulkan/entry_points.h"

namespace spinir::icd {

/// The results of a pool, which submissions share with it.
class QueryResults;

struct QueryPool : Object {
  explicit QueryPool(const VkQueryPoolCreateInfo& info);

  /// Throws unless the pool has the queries.
  const std::shared_ptr<QueryResults>& results(uint32_t first, uint32_t count) const;

 private:
  std::shared_ptr<QueryResults> results_;
};

}  // namespace spinir::icd
