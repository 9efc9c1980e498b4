// The order of a stream's commands, and its copies and fills.
#include "pipe/cuda/stream.h"

#include <algorithm>
#include <cstring>

#include "pipe/attempt.h"
#include "pipe/checks.h"
#include "pipe/color.h"
#include "pipe/cuda/memory.h"
#include "pipe/cuda/parameter.h"
#include "pipe/image_layout.h"

namespace spinir::pipe::cuda {
namespace {

/// A copy of up to this size from or to pageable memory goes through the stream's own locked buffer.
constexpr uint64_t kSmallCopy = 64 << 10;
constexpr uint64_t kStagingSize = 2 << 20;
constexpr uint64_t kStagingAlignment = 256;

bool is_small(const Transfer& transfer) { return transfer.is_one_row() && transfer.bytes() <= kSmallCopy; }

/// CUDA makes the caller wait for a copy within the host's memory.
bool goes_into_stream(const Transfer& transfer) {
  return !transfer.is_within_host() && (!transfer.has_pageable_side() || is_small(transfer));
}

/// The pattern as a word, if one word repeated gives the same.
std::optional<uint32_t> word_of(std::span<const std::byte> pattern) {
  std::array<std::byte, 4> word{};
  for (size_t i = 0; i < word.size(); ++i) word[i] = pattern[i % pattern.size()];
  for (size_t i = 0; i < pattern.size() * word.size(); ++i) {
    if (pattern[i % pattern.size()] != word[i % word.size()]) return std::nullopt;
  }
  return std::bit_cast<uint32_t>(word);
}

}  // namespace

CudaStream::CudaStream(const Context& context, Stager& stager)
    : context_(context),
      api_(context.api),
      stager_(stager),
      handle_(context.create_stream()),
      milestones_(context, handle_.get()),
      clock_(context, handle_.get()) {}

bool CudaStream::is_quick(const Command& command) const {
  if (const auto* launch = std::get_if<Launch>(&command)) {
    const auto* shader = dynamic_cast<const CudaShader*>(launch->shader.get());
    const Kernel* kernel = shader && !launch->indirect.buffer ? shader->compiled(launch->entry, launch->grid) : nullptr;
    return kernel && kernel->interface.prints.empty();
  }
  bool is_quick = !std::holds_alternative<HostCall>(command);
  // A command that is at fault fails just as well when it is started.
  attempt([&] {
    if (const auto* copy = std::get_if<Copy>(&command)) is_quick = goes_into_stream({context_, *copy});
    if (const auto* copy = std::get_if<CopyImage>(&command)) is_quick = goes_into_stream({context_, *copy});
    if (const auto* fill = std::get_if<Fill>(&command)) is_quick = !fill->dest.buffer || !fill->dest.buffer->mapped;
    if (const auto* fill = std::get_if<FillImage>(&command)) is_quick = box_of(fill->dest, {}).realm == Realm::device;
  });
  return is_quick;
}

void CudaStream::start(std::span<const Command> commands) {
  const Context::Scope scope(context_);
  if (!commands.empty()) milestones_.extend();
  for (const Command& command : commands) std::visit([&](const auto& one) { this->enqueue(one); }, command);
}

void CudaStream::mark() { marks_.push_back({milestones_.at_end(), sequels_done_ + sequels_.size()}); }

bool CudaStream::poll() {
  const Mark mark = marks_.empty() ? Mark{milestones_.at_end(), UINT64_MAX} : marks_.front();
  const Result result = milestones_.status(mark.milestone);
  if (result == Result::not_ready) return false;
  if (marks_.empty()) staged_ = 0;
  if (!marks_.empty()) marks_.pop_front();
  complete_sequels(result, mark.sequels);
  return true;
}

void CudaStream::run(std::span<const Command> commands) {
  const Context::Scope scope(context_);
  try {
    start(commands);
  } catch (...) {
    // The commands before the one that failed still count, and still use their memory.
    flush();
    throw;
  }
  flush();
}

void CudaStream::flush() {
  staged_ = 0;
  complete_sequels(api_.cuStreamSynchronize(handle_.get()), UINT64_MAX);
}

void CudaStream::complete_sequels(Result result, uint64_t end) {
  while (!sequels_.empty() && sequels_done_ < end) {
    const Sequel sequel = std::move(sequels_.front());
    sequels_.pop_front();
    ++sequels_done_;
    if (result != Result::success) continue;
    if (const auto* rest = std::get_if<Transfer>(&sequel)) rest->copy_on_host();
    if (const auto* wanted = std::get_if<TimeWanted>(&sequel)) *wanted->dest = clock_.read(wanted->stamp);
  }
  api_.check(result, "finish its commands");
}

void CudaStream::enqueue(const HostCall& command) {
  flush();
  command.function();
}

Box CudaStream::stage(uint64_t size) {
  if (!staging_) staging_ = allocate(context_, kStagingSize, Placement::host);
  if (staged_ + size > kStagingSize) flush();
  return {Realm::locked, staging_->address + std::exchange(staged_, staged_ + size + -size % kStagingAlignment)};
}

bool CudaStream::awaits_download(Address start, uint64_t size) const {
  return std::ranges::any_of(sequels_, [&](const Sequel& sequel) {
    const auto* rest = std::get_if<Transfer>(&sequel);
    return rest && rest->dest.address < start + size && start < rest->dest.address + rest->bytes();
  });
}

void CudaStream::enqueue(const Transfer& transfer) {
  if (transfer.bytes() == 0) return;
  if (!goes_into_stream(transfer)) {
    flush();
    return transfer.is_within_host() && transfer.bytes() <= kStagingSize ? transfer.copy_on_host()
                                                                         : stager_.run(transfer);
  }
  if (!transfer.has_pageable_side()) return transfer.start(context_, handle_.get());

  const bool is_upload = transfer.source.realm == Realm::pageable;
  if (is_upload && awaits_download(transfer.source.address, transfer.bytes())) flush();
  const Box staged = stage(transfer.bytes());
  const Transfer in(staged, transfer.source, transfer.size);
  const Transfer out(transfer.dest, staged, transfer.size);
  if (is_upload) in.copy_on_host();
  (is_upload ? out : in).start(context_, handle_.get());
  if (!is_upload) sequels_.emplace_back(out);
}

void CudaStream::upload(const Box& dest, std::span<const std::byte> bytes) {
  enqueue(Transfer(dest, {Realm::pageable, address_of(bytes.data())}, {bytes.size(), 1, 1}));
}

void CudaStream::download(std::span<std::byte> bytes, const std::shared_ptr<Buffer>& source, uint64_t offset) {
  enqueue(Copy{{nullptr, bytes.data()}, {source, nullptr, offset}, {bytes.size(), 1, 1}});
  flush();
}

void CudaStream::enqueue(const Fill& command) {
  const BufferRange& range = command.dest;
  const Address dest = address_of(range);
  check_pattern(command.pattern, range.size);
  if (range.buffer)
    fill({range.buffer->mapped ? Realm::locked : Realm::device, dest}, {range.size, 1, 1}, command.pattern);
}

void CudaStream::enqueue(const FillImage& command) {
  const Size size = size_in(command.dest, command.extent);
  fill(box_of(command.dest, size), size, encode_color(command.dest.image->info.format, command.color));
}

// What is filled is copied after itself, along each axis in turn.
void CudaStream::fill(const Box& dest, const Size& size, std::span<const std::byte> pattern) {
  const Transfer whole(dest, dest, size);
  if (whole.bytes() == 0) return;
  Size done = {start_row(dest, whole.size[0], pattern), 1, 1};
  for (unsigned axis = 0; axis < 3; ++axis) {
    while (done[axis] < whole.size[axis]) {
      Size corner{};
      Size part = done;
      corner[axis] = done[axis];
      part[axis] = std::min(done[axis], whole.size[axis] - done[axis]);
      enqueue(Transfer(whole.dest.at(corner[0], corner[1], corner[2]), whole.dest, part));
      done[axis] += part[axis];
    }
  }
}

uint64_t CudaStream::start_row(const Box& dest, uint64_t size, std::span<const std::byte> pattern) {
  const std::optional<uint32_t> word = word_of(pattern);
  if (word && dest.realm == Realm::device && (dest.address | size) % sizeof(uint32_t) == 0) {
    api_.check(api_.cuMemsetD32Async(dest.address, *word, size / sizeof(uint32_t), handle_.get()), "fill");
    return size;
  }
  Bytes seed(pattern.begin(), pattern.end());
  while (seed.size() + pattern.size() <= std::min(size, kSmallCopy))
    seed.insert(seed.end(), pattern.begin(), pattern.end());
  upload(dest, seed);
  return seed.size();
}

}  // namespace spinir::pipe::cuda
