#include "pipe/clspv/printer.h"

#include <algorithm>
#include <cstring>

#include "backend/print_format.h"

namespace spinir::pipe::clspv {
namespace {

constexpr size_t kWord = sizeof(uint32_t);

size_t padded(size_t size) { return (size + kWord - 1) / kWord * kWord; }

uint64_t read(std::span<const std::byte> bytes) {
  uint64_t value = 0;
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

/// Only the format tells a vector from a scalar of its size.
backend::PrintArgument split(std::span<const std::byte> bytes, const backend::PrintShape& shape) {
  const size_t count = std::max(shape.components, 1U);
  size_t size = bytes.size() / (count == 3 && bytes.size() % 3 != 0 ? 4 : count);
  // What is smaller than a word is padded to one.
  if (count > 1 && bytes.size() <= kWord) size = std::min<size_t>(size, shape.bits / 8);
  backend::PrintArgument argument{static_cast<unsigned>(8 * size)};
  if (size != 1 && size != 2 && size != 4 && size != 8) return argument;
  for (size_t i = 0; i < count; ++i) argument.components.push_back(read(bytes.subspan(i * size, size)));
  return argument;
}

/// Filled as Printer::end() leaves it.
std::shared_ptr<Buffer> make_blank(Device& device, uint64_t size) {
  std::shared_ptr<Buffer> buffer = device.create_buffer(size, Placement::host);
  std::fill_n(buffer->mapped, size, std::byte{0xff});
  return buffer;
}

}  // namespace

Printer::Printer(Device& device, const spv::clspv::Reflection& reflection)
    : pool_([&device](uint64_t size) { return make_blank(device, size); }) {
  for (const spv::clspv::Record& record : reflection.records) {
    size_ = std::max(size_, record.buffer_size);
    if (record.kind != spv::clspv::Kind::printf_info) continue;
    Format& format = formats_[record.printf_id] = {&record, 0};
    for (const uint32_t size : record.argument_sizes) format.size += padded(size);
  }
}

BufferRange Printer::begin() const {
  BufferRange range{pool_.borrow(size_), 0, size_};
  std::fill_n(range.buffer->mapped, kWord, std::byte{0});
  return range;
}

void Printer::print(std::string& text, const Format& format, std::span<const std::byte> arguments) const {
  const std::vector<backend::PrintShape> shapes =
      backend::print_shapes(backend::PrintDialect::opencl, format.record->text);
  std::vector<backend::PrintArgument> values;
  for (const uint32_t size : format.record->argument_sizes) {
    if (values.size() == shapes.size()) break;
    values.push_back(split(arguments.first(size), shapes[values.size()]));
    arguments = arguments.subspan(padded(size));
  }
  backend::format_print(text, backend::PrintDialect::opencl, format.record->text, values,
                        [this](const backend::PrintArgument& id) -> std::string {
                          const auto found = id.components.empty() ? formats_.end() : formats_.find(id.components[0]);
                          return found != formats_.end() ? found->second.record->text : "(null)";
                        });
}

std::string Printer::end(const BufferRange& buffer) const {
  const std::span<std::byte> whole(buffer.buffer->mapped, buffer.size);
  const std::span<std::byte> claimed =
      whole.subspan(kWord, std::min<uint64_t>(read(whole.first(kWord)) * kWord, whole.size() - kWord));
  std::string text;
  for (std::span<const std::byte> rest = claimed; rest.size() >= kWord;) {
    const auto found = formats_.find(read(rest.first(kWord)));
    if (found == formats_.end() || found->second.size > rest.size() - kWord) break;
    print(text, found->second, rest.subspan(kWord));
    rest = rest.subspan(kWord + found->second.size);
  }
  // A call that does not fit claims its words and leaves them as they were, where they must not pass for an id.
  std::ranges::fill(claimed, std::byte{0xff});
  return text;
}

}  // namespace spinir::pipe::clspv
