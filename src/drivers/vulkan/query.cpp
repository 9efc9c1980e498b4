#include "drivers/vulkan/query.h"

#include <bit>
#include <cstring>

#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/sync.h"

namespace spinir::icd {

class QueryResults {
 public:
  explicit QueryResults(const VkQueryPoolCreateInfo& info) : values_(info.queryCount) {
    if (info.queryType == VK_QUERY_TYPE_TIMESTAMP) return;
    if (info.queryType != VK_QUERY_TYPE_PIPELINE_STATISTICS)
      fail(ErrorCode::unsupported, "the driver lacks such queries");
    constexpr VkFlags kInvocations = VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT;
    counters_ = std::popcount(info.pipelineStatistics);
    own_counter_ = (info.pipelineStatistics & kInvocations) != 0
                       ? std::popcount(info.pipelineStatistics & (kInvocations - 1))
                       : counters_;
  }

  void check(uint32_t first, uint32_t count) const {
    require(uint64_t{first} + count <= values_.size(), "the pool has only ", values_.size(), " queries");
  }

  void set(uint32_t first, uint32_t count, std::optional<uint64_t> value) {
    const std::lock_guard lock(mutex_);
    std::fill_n(values_.begin() + first, count, value);
  }

  bool are_available(uint32_t first, uint32_t count) const {
    const std::lock_guard lock(mutex_);
    return std::ranges::count(std::span(values_).subspan(first, count), std::optional<uint64_t>()) == 0;
  }

  /// Of one query's result.
  uint64_t size(VkQueryResultFlags flags) const {
    return word_size(flags) * (counters_ + ((flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != 0 ? 1 : 0));
  }

  /// Returns whether all were available.
  bool write(uint32_t first, uint32_t count, std::byte* dest, uint64_t stride, VkQueryResultFlags flags) const {
    const std::lock_guard lock(mutex_);
    bool are_all_available = true;
    for (uint32_t i = 0; i < count; ++i) {
      const std::optional<uint64_t>& value = values_[first + i];
      const auto put = [&](uint32_t index, uint64_t word) {
        std::memcpy(dest + i * stride + index * word_size(flags), &word, word_size(flags));
      };
      if (value || (flags & VK_QUERY_RESULT_PARTIAL_BIT) != 0) {
        for (uint32_t counter = 0; counter < counters_; ++counter)
          put(counter, counter == own_counter_ ? value.value_or(0) : 0);
      }
      if ((flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != 0) put(counters_, value ? 1 : 0);
      are_all_available &= value.has_value();
    }
    return are_all_available;
  }

 private:
  static uint64_t word_size(VkQueryResultFlags flags) { return (flags & VK_QUERY_RESULT_64_BIT) != 0 ? 8 : 4; }

  mutable std::mutex mutex_;
  std::vector<std::optional<uint64_t>> values_;
  uint32_t counters_ = 1;
  uint32_t own_counter_ = 0;  ///< The others count graphics work.
};

QueryPool::QueryPool(const VkQueryPoolCreateInfo& info) : results_(std::make_shared<QueryResults>(info)) {}

const std::shared_ptr<QueryResults>& QueryPool::results(uint32_t first, uint32_t count) const {
  results_->check(first, count);
  return results_;
}

VkResult create_query_pool(Device&, const VkQueryPoolCreateInfo& info, VkQueryPool& pool) { return create(pool, info); }

void reset_query_pool(Device&, QueryPool& pool, uint32_t first, uint32_t count) {
  pool.results(first, count)->set(first, count, std::nullopt);
}

VkResult get_query_pool_results(Device& device, QueryPool& pool, uint32_t first, uint32_t count, size_t, void* data,
                                VkDeviceSize stride, VkQueryResultFlags flags) {
  const QueryResults& results = *pool.results(first, count);
  if ((flags & VK_QUERY_RESULT_WAIT_BIT) != 0)
    poll(device, UINT64_MAX, [&] { return results.are_available(first, count); });
  const bool is_ready = results.write(first, count, static_cast<std::byte*>(data), stride, flags);
  return device.status(is_ready ? VK_SUCCESS : VK_NOT_READY);
}

void cmd_reset_query_pool(CommandBuffer& commands, QueryPool& pool, uint32_t first, uint32_t count) {
  commands.record([=, results = pool.results(first, count)](Submission& submission) {
    submission.now([=] { results->set(first, count, std::nullopt); });
  });
}

void cmd_write_timestamp2(CommandBuffer& commands, VkPipelineStageFlags2, QueryPool& pool, uint32_t query) {
  commands.record([query, results = pool.results(query, 1)](Submission& submission) {
    const auto time = std::make_shared<uint64_t>();
    submission.add(pipe::Timestamp{time});
    submission.afterwards([=] { results->set(query, 1, *time); });
  });
}

void cmd_write_timestamp(CommandBuffer& commands, VkPipelineStageFlagBits stage, QueryPool& pool, uint32_t query) {
  cmd_write_timestamp2(commands, stage, pool, query);
}

void cmd_begin_query(CommandBuffer& commands, QueryPool&, uint32_t, VkQueryControlFlags) {
  commands.record([](Submission& submission) { submission.invocations = std::make_shared<uint64_t>(); });
}

void cmd_end_query(CommandBuffer& commands, QueryPool& pool, uint32_t query) {
  commands.record([query, results = pool.results(query, 1)](Submission& submission) {
    require(submission.invocations != nullptr, "a query ends that has not begun");
    submission.afterwards([=, total = std::move(submission.invocations)] { results->set(query, 1, *total); });
  });
}

// The old contents make the trip too, since an unavailable result leaves them as they are.
void cmd_copy_query_pool_results(CommandBuffer& commands, QueryPool& pool, uint32_t first, uint32_t count, Buffer& dest,
                                 VkDeviceSize offset, VkDeviceSize stride, VkQueryResultFlags flags) {
  if (count == 0) return;
  const std::shared_ptr<QueryResults>& results = pool.results(first, count);
  const uint64_t size = results->size(flags);
  const pipe::BufferRange range = commands.borrow(dest.range(offset, (count - 1) * stride + size));
  commands.record([=](Submission& submission) {
    const auto bytes = std::make_shared<pipe::Bytes>(size * count);
    const pipe::Rows rows{.buffer = range.buffer, .offset = range.offset, .row_pitch = count > 1 ? stride : 0};
    submission.hold(bytes);
    submission.add(pipe::Copy{{.host = bytes->data()}, rows, {size, count, 1}});
    submission.now([=] { results->write(first, count, bytes->data(), size, flags); });
    submission.add(pipe::Copy{rows, {.host = bytes->data()}, {size, count, 1}});
  });
}

}  // namespace spinir::icd
