#pragma once

#include <atomic>
#include <cstring>
#include <deque>
#include <mutex>

#include "backend/interp/bindings.h"
#include "backend/interp/races.h"
#include "spinir/util/error.h"

namespace spinir::interp {

using Position = std::array<uint64_t, 3>;

/// One launch, as the threads that run it share it.
struct Job {
  const Options& options;
  const Code& code;
  const Bindings& bindings;
  const Grid& grid;
  std::atomic<uint64_t> failed_group = UINT64_MAX;  ///< The lowest so far.
  std::atomic<uint64_t> output_size = 0;
  std::vector<uint64_t> result{};                   ///< Of a plain function.
  std::atomic<uint64_t> warned_group = UINT64_MAX;  ///< The lowest so far, which `warning` is from.
  std::optional<Error> warning{};
  std::mutex warning_mutex{};
};

/// Calls `visit` with a zero of the unsigned type that has `size` bytes.
template <class Visit>
[[gnu::always_inline]] inline decltype(auto) with_size(unsigned size, Visit visit) {
  if (size == 4) return visit(uint32_t{});
  if (size == 8) return visit(uint64_t{});
  return size == 1 ? visit(uint8_t{}) : visit(uint16_t{});
}

/// Gives an error the source line and word offset of an instruction, where it has none yet.
void set_place(Error& error, const Origin& origin);

/// Runs workgroups one after another, each with all its invocations in lock step. An invocation is a lane.
class Machine {
 public:
  using Places = std::array<std::byte*, kMaxInvocations>;

  explicit Machine(Job& job);

  /// How much memory a machine for the job takes.
  static uint64_t footprint(const Job& job);
  /// Gives up, without an error, after another machine's fault.
  void run_group(uint64_t index);

  Job& job() const { return job_; }
  const Code& code() const { return job_.code; }
  const Bindings& bindings() const { return job_.bindings; }
  const Active& active() const { return active_; }

  // The workgroup.

  unsigned num_lanes() const { return num_lanes_; }
  unsigned subgroup_size() const { return code().footprint.subgroup_size; }
  const Extent& group_size() const { return group_size_; }
  /// With the base group.
  const Position& group_id() const { return group_id_; }
  const uint16_t* local_ids(unsigned axis) const { return local_ids_[axis].data(); }
  /// The global id of the workgroup's first invocation.
  uint64_t first_id(unsigned axis) const { return group_id_[axis] * job_.grid.local[axis] + job_.grid.offset[axis]; }

  // Registers.

  template <class T = std::byte>
  T* lanes(Reg reg) const {
    return reinterpret_cast<T*>(registers_.data() + reg.offset * capacity_);
  }
  uint64_t get(Reg reg, unsigned lane) const {
    return with_size(reg.size, [&]<class T>(T) -> uint64_t { return lanes<T>(reg)[lane]; });
  }
  int64_t get_signed(Reg reg, unsigned lane) const { return nir::sign_extend(get(reg, lane), 8 * reg.size); }
  void set(Reg reg, unsigned lane, uint64_t bits) const {
    with_size(reg.size, [&]<class T>(T) { lanes<T>(reg)[lane] = static_cast<T>(bits); });
  }

  // Memory.

  /// Null for a bare address.
  const Object* object(Pointer pointer) const {
    return object_of(pointer) < objects_.size() ? &objects_[object_of(pointer)] : nullptr;
  }
  /// Checks an access, and returns where it goes. That is null if robust access drops it.
  std::byte* locate(const Step& step, unsigned lane, Pointer pointer, uint64_t size, Use use);
  /// The same for every active lane, `offset` bytes past the step's first source. It lasts until the next call.
  const Places& locate_all(const Step& step, uint64_t offset, uint64_t size, Use use);

  // Checks.

  [[noreturn]] void fault(const Origin& origin, unsigned lane, std::string_view cause) const;
  /// Whether warn() would keep a warning from this workgroup.
  bool may_warn() const { return group_ < job_.warned_group; }
  void warn(const Origin& origin, unsigned lane, std::string_view cause) const;
  /// Null unless races are checked.
  RaceDetector* races() const { return races_.get(); }
  void check_race(const Step& step, unsigned lane, Use use, const Object& object, const std::byte* place,
                  uint64_t size);
  bool tracks_undefined() const { return job_.options.check_uninit; }
  /// For each lane, 1 if its value is undefined.
  uint8_t* undefined(Reg reg) const {
    return reinterpret_cast<uint8_t*>(register_shadow_.data()) + reg.offset * capacity_;
  }
  /// The same for each byte from `place` on. Null outside shared and private memory, where all is defined.
  uint8_t* undefined(const std::byte* place) const {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(place) - reinterpret_cast<uintptr_t>(memory_.data());
    return tracks_undefined() && offset < memory_size_ ? reinterpret_cast<uint8_t*>(memory_shadow_.data()) + offset
                                                       : nullptr;
  }
  void require_defined(const Origin& origin, Reg reg, std::string_view what) const;

  std::string output;  ///< Of the current workgroup.

 private:
  Error describe_fault(const Origin& origin, unsigned lane, std::string_view cause) const;
  static constexpr uint32_t kDone = UINT32_MAX;

  /// Where pointers from `base` on lead, for accesses of one size.
  struct Window {
    Pointer base = 0;
    uint64_t starts = 0;  ///< At how many offsets an access fits.
    std::byte* data = nullptr;
    uint64_t lane_stride = 0;
    const Object* object = nullptr;
  };

  struct Waiting {
    uint32_t segment;
    Mask lanes;
  };

  struct Call {
    Waiting caller;
    size_t first_waiting;
  };

  /// Subgroups that are scheduled together. A workgroup is one strand, until some of it waits long for the rest.
  struct Strand {
    Strand only(const Mask& lanes) const;
    size_t first_waiting() const { return calls.empty() ? 0 : calls.back().first_waiting; }

    std::vector<Waiting> waiting;  ///< Those of each call, from the highest segment down.
    std::vector<Call> calls;       ///< The first is of the entry point.
  };

  /// The lanes that have come to a barrier ahead of the others.
  struct Parked {
    Waiting barrier{};
    std::vector<Call> calls{};
  };

  void place_objects(std::span<const Placement> placements);
  void shape_group(uint64_t index);
  Position position_of(uint64_t index) const;
  Extent size_of(const Position& position) const;
  Extent local_id(const Extent& size, unsigned lane) const;
  std::string describe_invocation(uint64_t group, unsigned lane) const;
  Window open_window(const Step& step, unsigned lane, Pointer pointer, uint64_t size, Use use) const;

  void run_steps(const Segment& segment);
  void track_undefined(const Step& step);
  bool may_go_on(const Segment& segment);
  // These return the segment to run next.
  uint32_t leave(uint32_t at);
  uint32_t jump(uint32_t target);
  uint32_t branch(const Segment& segment);
  uint32_t select(const Segment& segment);
  uint32_t meet(uint32_t at);
  uint32_t yield(uint32_t at);
  uint32_t resume();
  Mask& waiting_at(uint32_t segment);

  [[noreturn]] void fault_at_barrier();

  Job& job_;
  size_t capacity_;  ///< Of a register, in lanes.
  size_t memory_size_;
  Storage registers_;
  Storage memory_;  ///< Shared memory, and then private memory.
  Storage register_shadow_;
  Storage memory_shadow_;
  std::vector<Object> objects_;
  std::unique_ptr<RaceDetector> races_;
  Places places_{};

  uint64_t group_ = 0;
  Position group_id_{};
  Extent group_size_{};
  unsigned num_lanes_ = 0;
  std::array<std::array<uint16_t, kMaxInvocations>, 3> local_ids_{};

  Active active_;
  Mask all_;
  Strand strand_;
  std::deque<Strand> suspended_;
  Parked parked_;
  uint64_t steps_ = 0;
  uint64_t next_check_ = 0;
  uint64_t patience_ = 0;
};

}  // namespace spinir::interp
