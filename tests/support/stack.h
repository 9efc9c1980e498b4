#pragma once

#include <gtest/gtest.h>
#include <pthread.h>

namespace spinir::test {

/// Runs on a thread with the smallest stack that spinir promises to work on.
template <class Work>
void on_small_stack(Work work) {
#ifdef __SANITIZE_ADDRESS__
  constexpr size_t kStack = 4 << 20;  // The sanitizer pads every frame.
#else
  constexpr size_t kStack = 256 << 10;
#endif
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStack);
  pthread_t thread{};
  const auto start = [](void* function) -> void* {
    (*static_cast<Work*>(function))();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace spinir::test
