#include "drivers/opencl/query.h"

#include <algorithm>

namespace spinir::opencl {

Answer::Answer(cl_uint query, std::span<const std::byte> value)
    : name(query), bytes(std::string_view(reinterpret_cast<const char*>(value.data()), value.size())) {}

Answer::Answer(cl_uint query, std::string_view text) : name(query), bytes(text) { bytes += '\0'; }

void Query::reserve(size_t needed) const {
  check(!value || size >= needed);
  if (size_ret) *size_ret = needed;
}

void Query::answer(const Answer& answer) const {
  reserve(answer.bytes.size());
  if (value) answer.bytes.copy(static_cast<char*>(value), answer.bytes.size());
}

void Query::answer(cl_uint name, std::span<const Answer> answers) const {
  const auto found = std::ranges::find(answers, name, &Answer::name);
  check(found != answers.end());
  answer(*found);
}

cl_name_version name_version(std::string_view name, cl_version version) {
  cl_name_version item{.version = version, .name = {}};
  name.copy(item.name, sizeof item.name - 1);
  return item;
}

std::string joined(std::span<const std::string_view> names, std::string_view separator) {
  std::string text;
  for (const std::string_view name : names) text.append(text.empty() ? "" : separator).append(name);
  return text;
}

}  // namespace spinir::opencl
