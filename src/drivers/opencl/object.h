#pragma once

#include <CL/cl_icd.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

namespace spinir::opencl {

/// Ends the call that is being served with an error code.
struct Failure {
  cl_int code;
};

[[noreturn]] void refuse(cl_int code);

/// Checks one of the specification's rules for a call.
inline void check(bool rule, cl_int code = CL_INVALID_VALUE) {
  if (!rule) [[unlikely]]
    refuse(code);
}

/// An array that the application passes, which must have items exactly if it is not null.
template <class Item>
std::span<Item> optional_list(cl_uint count, Item* items, cl_int code = CL_INVALID_VALUE) {
  check((count == 0) == (items == nullptr), code);
  return {items, count};
}

/// The same for an array that cannot be empty.
template <class Item>
std::span<Item> required_list(cl_uint count, Item* items) {
  check(count != 0 && items);
  return {items, count};
}

/// A copy of a list of names and values with its closing zero, or nothing for null. Throws `code` if a name repeats.
template <class Word>
std::vector<Word> copy_properties(const Word* list, cl_int code) {
  if (!list) return {};
  size_t end = 0;
  for (; list[end] != 0; end += 2) {
    for (size_t earlier = 0; earlier < end; earlier += 2) check(list[earlier] != list[end], code);
  }
  return {list, list + end + 1};
}

const cl_icd_dispatch& dispatch_table();

/// What a handle points at. The loader finds the table there.
struct Header {
  const cl_icd_dispatch* dispatch;
  cl_int kind;  ///< The error code for a bad handle of its type.
};

/// Shares the ownership of an object, without counting as one of the application's references.
template <class Target>
class Ref {
 public:
  Ref() = default;
  Ref(Target* target) : target_(target) {  // NOLINT(google-explicit-constructor): it stands for a pointer.
    if (target) target->hold();
  }
  Ref(const Ref& other) : Ref(other.target_) {}
  Ref(Ref&& other) noexcept : target_(std::exchange(other.target_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(target_, other.target_);
    return *this;
  }
  ~Ref() {
    if (target_) target_->drop();
  }

  /// Takes over a share that is counted already.
  static Ref adopt(Target* target) {
    Ref ref;
    ref.target_ = target;
    return ref;
  }

  Target* get() const { return target_; }
  Target* operator->() const { return target_; }
  Target& operator*() const { return *target_; }
  explicit operator bool() const { return target_ != nullptr; }
  bool operator==(const Ref&) const = default;

  auto handle() const { return target_ ? target_->handle() : nullptr; }

 private:
  Target* target_ = nullptr;
};

/// The base of `Self`, which the application knows by a `Handle`.
template <class Self, class Handle, cl_int Invalid>
class Object : Header {
 public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  template <class... Arguments>
  static Ref<Self> create(Arguments&&... arguments) {
    return new Self(std::forward<Arguments>(arguments)...);
  }

  static Self& from(Handle handle, cl_int code = Invalid) {
    auto* header = reinterpret_cast<Header*>(handle);
    check(header && header->dispatch == &dispatch_table() && header->kind == Invalid, code);
    return static_cast<Self&>(static_cast<Object&>(*header));
  }
  Handle handle() { return reinterpret_cast<Handle>(static_cast<Header*>(this)); }

  /// How many references the application has.
  cl_uint references() const { return references_; }
  /// Gives the application one more.
  Handle retain() {
    hold();
    ++references_;
    return handle();
  }
  /// Null if the last owner has gone, and so the object is going.
  Ref<Self> share_if_alive() {
    for (uint32_t count = owners_; count != 0;) {
      if (owners_.compare_exchange_weak(count, count + 1)) return Ref<Self>::adopt(static_cast<Self*>(this));
    }
    return {};
  }
  void release() {
    cl_uint count = references_;
    do check(count != 0, Invalid);
    while (!references_.compare_exchange_weak(count, count - 1));
    drop();
  }

 private:
  friend Self;
  friend Ref<Self>;

  Object() : Header{&dispatch_table(), Invalid} {}
  ~Object() = default;

  void hold() { owners_.fetch_add(1, std::memory_order_relaxed); }
  void drop() {
    if (owners_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete static_cast<Self*>(this);
  }

  std::atomic<uint32_t> owners_ = 0;
  std::atomic<cl_uint> references_ = 0;
};

/// A value that is made when it is first needed, and then read without a lock. Making it may fail, or happen twice.
template <class Value>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy&) = delete;
  ~Lazy() { delete value_.load(); }

  template <class Make>
  const Value& get(const Make& make) const {
    const Value* known = value_;
    if (known) return *known;
    auto made = std::make_unique<const Value>(make());
    return value_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

 private:
  mutable std::atomic<const Value*> value_ = nullptr;
};

/// Calls that the application wants when an object goes, the last first. Thread-safe.
class DestructorCallbacks {
 public:
  ~DestructorCallbacks() {
    for (; !calls_.empty(); calls_.pop_back()) calls_.back()();
  }

  template <class Handle>
  void add(void (*function)(Handle, void*), Handle handle, void* user_data) {
    check(function != nullptr);
    const std::lock_guard lock(mutex_);
    calls_.emplace_back([=] { function(handle, user_data); });
    is_empty_ = false;
  }

  bool empty() const { return is_empty_; }

 private:
  std::atomic<bool> is_empty_ = true;
  std::mutex mutex_;
  std::vector<std::function<void()>> calls_;
};

}  // namespace spinir::opencl
