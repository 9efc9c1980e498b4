#pragma once

#include "pipe/cuda/context.h"

namespace spinir::pipe::cuda {

using Size = std::array<uint64_t, 3>;

/// Whose memory it is. Only the host can reach pageable memory.
enum class Realm : uint8_t { device, locked, pageable };

/// Rows of bytes that are known to be within their memory.
struct Box {
  Box at(uint64_t x, uint64_t y, uint64_t z) const {
    return {realm, address + x + y * row_pitch + z * slice_pitch, row_pitch, slice_pitch};
  }

  Realm realm{};
  Address address = 0;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
};

/// A copy in as few rows and slices as its pitches allow.
struct Transfer {
  Transfer() = default;
  Transfer(const Box& to, const Box& from, const Size& extent);
  /// These throw if a side is not within its buffer or image.
  Transfer(const Context& context, const Copy& command);
  Transfer(const Context& context, const CopyImage& command);

  uint64_t bytes() const { return size[0] * size[1] * size[2]; }
  bool is_one_row() const { return size[1] == 1 && size[2] == 1; }
  bool is_within_host() const { return dest.realm != Realm::device && source.realm != Realm::device; }
  bool has_pageable_side() const { return dest.realm == Realm::pageable || source.realm == Realm::pageable; }

  /// Neither side is pageable.
  void start(const Context& context, StreamObject* stream) const;
  /// Neither side is the device's.
  void copy_on_host() const;

  Box dest;
  Box source;
  Size size{};
};

/// Throws unless so many bytes, rows and slices are within the image.
Box box_of(const ImagePlace& place, const Size& size);

/// Copies between pageable memory and the GPU's through small locked buffers, which the host fills or empties while the
/// GPU works on others. One thread is slower than the bus, so a large copy takes several. Thread-safe.
class Stager {
 public:
  explicit Stager(const Context& context);
  ~Stager();

  /// Returns when the copy is done. It is not ordered with any stream.
  void run(const Transfer& transfer);

 private:
  class Lane;

  std::unique_ptr<Lane> take_lane();

  const Context& context_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Lane>> idle_;
};

}  // namespace spinir::pipe::cuda
