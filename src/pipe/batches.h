#pragma once

#include "pipe/queue.h"

/// What the queues share.
namespace spinir::pipe {

/// What `work` throws.
template <class Work>
std::optional<Error> attempt(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(ErrorCode::limit, "out of memory");
  } catch (const std::exception& error) {
    return Error(ErrorCode::internal, error.what());
  }
}

/// Calls `done` and signals. Returns the error, unless the batch took it.
inline std::optional<Error> conclude(const Batch& batch, const std::optional<Error>& error) {
  if (batch.done) batch.done(error ? &*error : nullptr);
  for (const TimePoint& point : batch.signals) point.timeline->signal(point.value);
  return batch.done ? std::nullopt : error;
}

}  // namespace spinir::pipe
