#include <algorithm>
#include <bit>

#include "backend/interp/code.h"

namespace spinir::interp {
namespace {

bool has_operand(const Segment& segment) { return segment.operand.size != 0; }

void drop_unused_steps(Code& code, uint32_t count) {
  std::vector<uint32_t> readers(count);
  for (const Segment& segment : code.segments) {
    if (has_operand(segment)) ++readers[segment.operand.offset];
    for (const Step& step : segment.steps) {
      for (const Reg src : step.srcs) ++readers[src.offset];
    }
  }
  const auto is_read = [&](Reg reg) { return readers[reg.offset] != 0; };
  for (auto segment = code.segments.rbegin(); segment != code.segments.rend(); ++segment) {
    for (auto step = segment->steps.rbegin(); step != segment->steps.rend(); ++step) {
      if (!step->is_pure || std::ranges::any_of(step->dests, is_read)) continue;
      for (const Reg src : step->srcs) --readers[src.offset];
      step->run = nullptr;
    }
    std::erase_if(segment->steps, [](const Step& step) { return !step.run; });
  }
  std::erase_if(code.presets, [&](const Preset& preset) { return !is_read(preset.reg); });
}

// Only forward jumps are skipped: lanes must wait for each other at the end of a loop.
void skip_empty_segments(std::vector<Segment>& segments) {
  const auto skip = [&](uint32_t& target) {
    const Segment& next = segments[target];
    if (next.steps.empty() && next.leave == Leave::jump && next.target > target) target = next.target;
  };
  for (auto segment = segments.rbegin(); segment != segments.rend(); ++segment) {
    if (segment->leave > Leave::select) continue;
    skip(segment->target);
    skip(segment->other);
    for (Segment::Case& option : segment->cases) skip(option.target);
  }
}

/// Values that live within one segment share registers, which keeps the working set in the nearest cache.
class Allocator {
 public:
  Allocator(Code& code, uint32_t count) : code_(code), values_(count) {}

  void run() {
    for (Segment& segment : code_.segments) {
      for (Step& step : segment.steps) {
        for (const Reg src : step.srcs) note(segment, src, false);
        for (const Reg dest : step.dests) note(segment, dest, true);
      }
      if (has_operand(segment)) note(segment, segment.operand, false);
    }
    for (Preset& preset : code_.presets) assign(preset.reg);
    for (Segment& segment : code_.segments) {
      for (Step& step : segment.steps) {
        for (Reg& dest : step.dests) assign(dest);
        for (Reg& src : step.srcs) assign(src);
        release();
      }
      if (has_operand(segment)) assign(segment.operand);
      release();
    }
  }

 private:
  struct Value {
    const Segment* home = nullptr;  ///< Null once it is known to outlive a segment.
    uint32_t mentions = 0;
    Reg reg{};
  };

  void note(const Segment& segment, Reg reg, bool is_written) {
    Value& value = values_[reg.offset];
    if (value.mentions++ == 0 && is_written) value.home = &segment;
    if (value.home != &segment) value.home = nullptr;
  }

  std::vector<Reg>& spares(Reg reg) { return spares_[std::countr_zero(reg.size)]; }

  void assign(Reg& reg) {
    Value& value = values_[reg.offset];
    if (value.reg.size == 0 && value.home && !spares(reg).empty()) {
      value.reg = spares(reg).back();
      spares(reg).pop_back();
    } else if (value.reg.size == 0) {
      value.reg = {static_cast<uint32_t>(code_.register_size), reg.size, value.home != nullptr};
      code_.register_size += reg.size;
    }
    reg = value.reg;
    if (value.home && --value.mentions == 0) dying_.push_back(reg);
  }

  void release() {
    for (const Reg reg : dying_) spares(reg).push_back(reg);
    dying_.clear();
  }

  Code& code_;
  std::vector<Value> values_;
  std::array<Regs, 4> spares_;
  Regs dying_;
};

}  // namespace

void finish_code(Code& code, uint32_t count) {
  drop_unused_steps(code, count);
  skip_empty_segments(code.segments);
  Allocator(code, count).run();
}

}  // namespace spinir::interp
