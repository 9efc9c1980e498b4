#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "backend/interp/interp.h"
#include "nir/eval/lanes.h"

namespace spinir::interp {

class Machine;
class Statics;
struct Step;

/// One component of a value, as an array with an element for each invocation of the workgroup.
struct Reg {
  bool operator==(const Reg&) const = default;

  uint32_t offset = 0;  ///< In bytes for each lane. Until registers are allocated, a number of its own.
  uint8_t size = 0;     ///< Of an element, in bytes.
  /// It lives within one segment, so its inactive lanes may be overwritten.
  bool is_temporary = false;
};

using Regs = std::vector<Reg>;
using StepFunction = void (*)(Machine&, const Step&);

/// The NIR that something was decoded from. There may be no instruction.
struct Origin {
  const nir::Function* function = nullptr;
  const nir::Instr* instr = nullptr;
};

/// One operation on all active lanes.
struct Step {
  StepFunction run = nullptr;
  Regs dests{};
  Regs srcs{};
  std::array<uint64_t, 3> imm{};
  nir::LaneOp alu{};
  Origin origin{};
  /// Tracks undefined values ahead of `run`. By default, a result is undefined if any source is.
  StepFunction shadow = nullptr;
  uint32_t checked = 0;  ///< So many of the first sources must be defined.
  bool is_pure = false;  ///< It may be dropped if nothing reads its results.
};

/// How lanes leave a segment.
///
///   jump    to `target`
///   branch  to `target` where `operand` holds, else to `other`
///   select  to the target of the case that equals `operand`, else to `other`
///   call    to `target`, and afterwards to the next segment
///   meet    to the next segment, once the whole workgroup is here
enum class Leave : uint8_t { jump, branch, select, call, meet, return_, unreachable };

/// A block, or the part of one between calls and barriers. Those of a function stand in program order, so always
/// running the lowest one that has lanes makes them meet again wherever NIR says they do.
struct Segment {
  struct Case {
    uint64_t value;
    uint32_t target;
  };

  std::vector<Step> steps{};
  uint32_t cost = 1;      ///< In NIR instructions, with the exit.
  bool may_wait = false;  ///< Whether it reads memory in a way that can wait for another invocation's write.
  Leave leave = Leave::unreachable;
  Reg operand{};
  uint32_t target = 0;
  uint32_t other = 0;
  std::vector<Case> cases{};  ///< By value.
  Origin origin{};
};

/// A register that is filled before the first step, and never written.
struct Preset {
  Reg reg;
  uint64_t bits = 0;
  bool is_undefined = false;
};

/// The place of a shared or private variable. Private memory is cut into slices, each holding a copy for every lane.
struct Placement {
  uint32_t object = 0;
  uint64_t size = 0;
  uint64_t offset = 0;      ///< In shared memory, or in one lane's copy of the slice.
  uint64_t slice = 0;       ///< Where the slice starts, in bytes for each lane.
  uint64_t slice_size = 0;  ///< Zero for shared memory.
};

/// Bytes that a copy moves.
struct Run {
  uint64_t dest;
  uint64_t source;
  uint64_t size;
};

/// An entry point and all that it calls, decoded.
struct Code {
  const nir::Function* function = nullptr;
  std::vector<Segment> segments;
  uint32_t start = 0;
  std::vector<Preset> presets;
  std::vector<Placement> placements;
  std::vector<std::vector<std::byte>> initializers;
  std::vector<std::vector<Run>> copies;
  uint64_t decoded_size = 0;   ///< Of those two and the steps, which a short module can make large.
  uint64_t register_size = 0;  ///< For each lane.
  Footprint footprint;
  bool has_quads = false;  ///< Whether four successive lanes are a square of the workgroup.
};

/// `entry` is null for a plain function.
Code decode(const Statics& statics, const Options& options, const nir::Function& function,
            const nir::EntryPoint* entry);

/// Drops unused steps and empty segments, and turns the `count` register numbers into offsets.
void finish_code(Code& code, uint32_t count);

}  // namespace spinir::interp
