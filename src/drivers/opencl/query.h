#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "drivers/opencl/object.h"

namespace spinir::opencl {

/// The value of one query. Its C++ type must be the one that the specification gives, where bool stands for cl_bool.
struct Answer {
  Answer(cl_uint query, std::span<const std::byte> value);
  Answer(cl_uint query, std::string_view text);
  Answer(cl_uint query, bool value) : Answer(query, static_cast<cl_bool>(value)) {}
  Answer(cl_uint query, const char* text) : Answer(query, std::string_view(text)) {}
  template <class Item>
  Answer(cl_uint query, const std::vector<Item>& items) : Answer(query, std::as_bytes(std::span(items))) {}
  template <class Value>
    requires std::is_trivially_copyable_v<Value>
  Answer(cl_uint query, const Value& value)
      : Answer(query, std::span<const std::byte>(std::as_bytes(std::span(&value, 1)))) {}

  cl_uint name;
  std::string bytes;
};

/// Where the application wants an answer.
struct Query {
  /// Checks that there is room for so many bytes, and reports their number.
  void reserve(size_t needed) const;
  void answer(const Answer& answer) const;
  /// Throws CL_INVALID_VALUE unless one of the answers has the name.
  void answer(cl_uint name, std::span<const Answer> answers) const;
  void answer(cl_uint name, std::initializer_list<Answer> answers) const {
    answer(name, std::span(answers.begin(), answers.size()));
  }

  size_t size;
  void* value;
  size_t* size_ret;
};

/// The same for calls that list things, and give as many as fit.
template <class Item>
void give_items(const std::vector<Item>& items, cl_uint room, Item* dest, cl_uint* count) {
  for (size_t i = 0; dest && i < room && i < items.size(); ++i) dest[i] = items[i];
  if (count) *count = items.size();
}

/// A name that is too long for the structure is cut.
cl_name_version name_version(std::string_view name, cl_version version);
std::string joined(std::span<const std::string_view> names, std::string_view separator);

}  // namespace spinir::opencl
