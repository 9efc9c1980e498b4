#pragma once

#include <optional>

#include "spinir/util/error.h"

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

}  // namespace spinir::pipe
