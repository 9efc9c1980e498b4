#include "pipe/cuda/transfer.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <future>
#include <thread>

#include "pipe/checks.h"
#include "pipe/cuda/image.h"
#include "pipe/cuda/memory.h"
#include "pipe/image_layout.h"

namespace spinir::pipe::cuda {
namespace {

constexpr uint64_t kLargestPiece = 2 << 20;
constexpr uint64_t kSmallestPiece = 128 << 10;
/// Enough to be worth starting a thread for.
constexpr uint64_t kBytesForLane = 4 << 20;
constexpr unsigned kMostLanes = 8;

bool is_empty(const Size& size) { return std::ranges::min(size) == 0; }
Realm realm_of(const Buffer& buffer) { return buffer.mapped ? Realm::locked : Realm::device; }

Box box_of(const Context& context, const Rows& given, const Size& size) {
  const Rows rows = checked_rows(given, size);
  if (rows.buffer)
    return {realm_of(*rows.buffer), rows.buffer->address + rows.offset, rows.row_pitch, rows.slice_pitch};
  Box box{Realm::pageable, address_of(rows.host) + rows.offset, rows.row_pitch, rows.slice_pitch};
  const Address end = box.at(size[0], size[1] - 1, size[2] - 1).address;
  if (context.locked.holds(box.address, end - box.address)) box.realm = Realm::locked;
  return box;
}

/// Deals out a copy in pieces of one slice, to any number of threads.
class Pieces {
 public:
  Pieces(const Transfer& whole, uint64_t most)
      : whole_(whole),
        width_(std::min(whole.size[0], most)),
        height_(std::min(whole.size[1], most / width_)),
        across_((whole.size[0] + width_ - 1) / width_),
        down_((whole.size[1] + height_ - 1) / height_) {}

  std::optional<Transfer> next() {
    const uint64_t index = taken_++;
    const uint64_t x = index % across_ * width_;
    const uint64_t y = index / across_ % down_ * height_;
    const uint64_t z = index / across_ / down_;
    if (z >= whole_.size[2]) return std::nullopt;
    const Size size = {std::min(width_, whole_.size[0] - x), std::min(height_, whole_.size[1] - y), 1};
    return Transfer(whole_.dest.at(x, y, z), whole_.source.at(x, y, z), size);
  }

 private:
  const Transfer& whole_;
  uint64_t width_;
  uint64_t height_;
  uint64_t across_;
  uint64_t down_;
  std::atomic<uint64_t> taken_ = 0;
};

}  // namespace

Box box_of(const ImagePlace& place, const Size& size) {
  const auto& image = static_cast<const LinearImage&>(*place.image);
  const std::byte* corner = checked_corner(image.whole, place, size);
  const interp::ImageLevel& level = image.whole.levels[place.level];
  return {realm_of(*image.buffer), address_of(corner), level.row_pitch, level.slice_pitch};
}

Transfer::Transfer(const Box& to, const Box& from, const Size& extent) : dest(to), source(from), size(extent) {
  const auto joins = [&](uint64_t Box::* pitch, uint64_t span) { return dest.*pitch == span && source.*pitch == span; };
  if (dest.row_pitch * size[1] == dest.slice_pitch && source.row_pitch * size[1] == source.slice_pitch)
    size = {size[0], size[1] * size[2], 1};
  if (size[1] != 1 && !joins(&Box::row_pitch, size[0])) return;
  // The rows are one, so the slices become rows.
  size = {size[0] * size[1], size[2], 1};
  for (Box* box : {&dest, &source}) box->row_pitch = box->slice_pitch;
  if (joins(&Box::row_pitch, size[0])) size = {size[0] * size[1], 1, 1};
}

Transfer::Transfer(const Context& context, const Copy& command) {
  const Size& extent = command.size;
  if (!is_empty(extent))
    *this = {box_of(context, command.dest, extent), box_of(context, command.source, extent), extent};
}

Transfer::Transfer(const Context& context, const CopyImage& command) {
  const Size extent = size_in(image_side(command), command.extent);
  const auto box = [&](const std::variant<ImagePlace, Rows>& side) {
    const auto* rows = std::get_if<Rows>(&side);
    return rows ? box_of(context, *rows, extent) : box_of(std::get<ImagePlace>(side), extent);
  };
  if (!is_empty(extent)) *this = {box(command.dest), box(command.source), extent};
}

void Transfer::start(const Context& context, StreamObject* stream) const {
  const Api& api = context.api;
  const auto [least, most] = std::minmax(source.row_pitch, dest.row_pitch);
  const bool takes_rows = size[1] > 1 && least >= size[0] && most <= context.max_pitch;
  for (uint64_t z = 0; z < size[2]; ++z) {
    const Copy2d rows{{.address = source.at(0, 0, z).address, .pitch = source.row_pitch},
                      {.address = dest.at(0, 0, z).address, .pitch = dest.row_pitch},
                      size[0],
                      size[1]};
    if (takes_rows) api.check(api.cuMemcpy2DAsync_v2(&rows, stream), "copy rows");
    for (uint64_t y = 0; y < size[1] && !takes_rows; ++y)
      api.check(api.cuMemcpyAsync(dest.at(0, y, z).address, source.at(0, y, z).address, size[0], stream), "copy");
  }
}

void Transfer::copy_on_host() const {
  for (uint64_t z = 0; z < size[2]; ++z) {
    for (uint64_t y = 0; y < size[1]; ++y)
      std::memmove(pointer_to(dest.at(0, y, z).address), pointer_to(source.at(0, y, z).address), size[0]);
  }
}

/// What one thread needs: a stream, and two buffers to use in turn.
class Stager::Lane {
 public:
  explicit Lane(const Context& context)
      : context_(context),
        stream_(context.create_stream()),
        memory_(allocate(context, 2 * kLargestPiece, Placement::host)),
        events_{context.create_event(kEventWithoutTiming), context.create_event(kEventWithoutTiming)} {}

  void run(Pieces& pieces) {
    const Context::Scope scope(context_);
    std::array<Transfer, 2> arriving{};
    unsigned turn = 0;
    for (; const std::optional<Transfer> piece = pieces.next(); turn ^= 1) {
      arriving[turn] = start(*piece, turn);
      complete(std::exchange(arriving[turn ^ 1], {}), turn ^ 1);
    }
    complete(arriving[turn ^ 1], turn ^ 1);
  }

 private:
  /// Returns what is left for the host to copy.
  Transfer start(const Transfer& piece, unsigned turn) {
    if (piece.is_within_host()) return piece;
    const Box staged{Realm::locked, memory_->address + turn * kLargestPiece, piece.size[0], piece.bytes()};
    const Transfer in(staged, piece.source, piece.size);
    const Transfer out(piece.dest, staged, piece.size);
    if (in.is_within_host()) in.copy_on_host();
    (in.is_within_host() ? out : in).start(context_, stream_.get());
    context_.api.check(context_.api.cuEventRecord(events_[turn].get(), stream_.get()), "copy");
    return in.is_within_host() ? Transfer() : out;
  }

  void complete(const Transfer& rest, unsigned turn) {
    context_.api.check(context_.api.cuEventSynchronize(events_[turn].get()), "copy");
    rest.copy_on_host();
  }

  const Context& context_;
  Owned<StreamObject> stream_;
  std::shared_ptr<Buffer> memory_;
  std::array<Owned<EventObject>, 2> events_;
};

Stager::Stager(const Context& context) : context_(context) {}
Stager::~Stager() = default;

std::unique_ptr<Stager::Lane> Stager::take_lane() {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    lock.unlock();
    return std::make_unique<Lane>(context_);
  }
  std::unique_ptr<Lane> lane = std::move(idle_.back());
  idle_.pop_back();
  return lane;
}

void Stager::run(const Transfer& transfer) {
  static const unsigned kLanes = std::clamp(std::thread::hardware_concurrency() / 2, 1U, kMostLanes);
  const uint64_t lanes = std::clamp<uint64_t>(transfer.bytes() / kBytesForLane, 1, kLanes);
  Pieces pieces(transfer, std::clamp(transfer.bytes() / lanes / 8, kSmallestPiece, kLargestPiece));
  const auto work = [&] {
    std::unique_ptr<Lane> lane = take_lane();
    lane->run(pieces);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(lane));
  };
  std::vector<std::future<void>> others(lanes - 1);
  for (std::future<void>& other : others) other = std::async(std::launch::async | std::launch::deferred, work);
  work();
  for (std::future<void>& other : others) other.get();
}

}  // namespace spinir::pipe::cuda
