// A machine's memory, its workgroup and its messages.
#include "backend/interp/machine.h"

#include <algorithm>
#include <charconv>

#include "spinir/nir/text.h"

namespace spinir::interp {
namespace {

size_t lane_capacity(const Grid& grid) { return align_up(uint64_t{grid.local[0]} * grid.local[1] * grid.local[2], 8); }

uint64_t private_start(const Job& job) { return align_up(job.bindings.shared_size, Storage::kAlignment); }

uint64_t memory_size(const Job& job) {
  return private_start(job) + job.code.footprint.private_size * lane_capacity(job.grid);
}

template <class T>
std::string tuple(const std::array<T, 3>& values) {
  return concat("(", values[0], ", ", values[1], ", ", values[2], ")");
}

std::string describe_instruction(const Origin& origin) {
  const nir::Function& function = *origin.function;
  const std::string name = function.name.empty() ? "" : concat(" in '", function.name, "'");
  if (!origin.instr) return concat("the start", name);
  std::string text = concat("`", nir::print(function, *origin.instr), "`", name);
  const nir::Location place = function.location(*origin.instr);
  if (place.line != 0)
    text += concat(", ", place.file != 0 ? function.shader.files[place.file - 1] : "line", place.file != 0 ? ":" : " ",
                   place.line);
  return text;
}

std::string describe_bad_access(const Object& object, int64_t offset, uint64_t size, Use use) {
  constexpr int64_t kSlack = int64_t{1} << 36;
  if (!object.is_bound && object.count != 0)
    return concat(use, " of element ", offset, " of ", object, ", which is not bound");
  if (!object.is_bound) return concat(use, " of ", object, ", which is not bound");
  const std::string access = concat("out-of-bounds ", use, " of ", size, size == 1 ? " byte " : " bytes ");
  if (offset < kOverflowedOffset + kSlack) return concat(access, "far outside ", object);
  if (offset < kMisindexedOffset + kSlack)
    return concat(access, "through an index that is outside its array, in ", object);
  return concat(access, "at offset ", offset, " of ", object, ", which has ", object.size, " bytes");
}

std::string hexadecimal(uint64_t value) {
  std::array<char, 16> digits{};
  return "0x" + std::string(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value, 16).ptr);
}

}  // namespace

void set_place(Error& error, const Origin& origin) {
  if (!origin.instr) return;
  const nir::Location place = origin.function->location(*origin.instr);
  if (!error.word_offset && place.word_offset != 0) error.word_offset = place.word_offset;
  if (error.line != 0 || place.line == 0) return;
  if (place.file != 0) error.file = origin.function->shader.files[place.file - 1];
  error.line = place.line;
  error.column = place.column;
}

uint64_t Machine::footprint(const Job& job) {
  const uint64_t size = job.code.register_size * lane_capacity(job.grid) + memory_size(job);
  return job.options.check_uninit ? 2 * size : size;
}

Machine::Machine(Job& job)
    : job_(job),
      capacity_(lane_capacity(job.grid)),
      memory_size_(memory_size(job)),
      registers_(job.code.register_size * capacity_),
      memory_(memory_size_),
      objects_(job.bindings.objects) {
  if (tracks_undefined()) {
    register_shadow_ = Storage(code().register_size * capacity_);
    memory_shadow_ = Storage(memory_size_);
  }
  if (job.options.check_races) races_ = std::make_unique<RaceDetector>(subgroup_size());
  objects_[kSharedMemory].data = memory_.data();
  objects_[kSharedMemory].size = bindings().shared_size;
  place_objects(code().placements);
  place_objects(bindings().placements);
  for (const Preset& preset : code().presets) {
    with_size(preset.reg.size,
              [&]<class T>(T) { std::fill_n(lanes<T>(preset.reg), capacity_, static_cast<T>(preset.bits)); });
    if (preset.is_undefined && tracks_undefined()) std::memset(undefined(preset.reg), 1, capacity_);
  }
}

void Machine::place_objects(std::span<const Placement> placements) {
  for (const Placement& placement : placements) {
    Object& object = objects_[placement.object];
    const uint64_t start = placement.slice_size != 0 ? private_start(job_) + placement.slice * capacity_ : 0;
    object.data = memory_.data() + start + placement.offset;
    object.size = placement.size;
    object.lane_stride = placement.slice_size;
  }
}

Position Machine::position_of(uint64_t index) const {
  const uint64_t across = job_.grid.groups(0);
  const uint64_t down = job_.grid.groups(1);
  return {index % across, index / across % down, index / across / down};
}

Extent Machine::size_of(const Position& position) const {
  const Grid& grid = job_.grid;
  Extent size;
  for (unsigned i = 0; i < 3; ++i)
    size[i] = std::min<uint64_t>(grid.local[i], grid.size[i] - position[i] * grid.local[i]);
  return size;
}

Extent Machine::local_id(const Extent& size, unsigned lane) const {
  const unsigned z = lane / (size[0] * size[1]);
  if (!code().has_quads || (size[0] | size[1]) % 2 != 0) return {lane % size[0], lane / size[0] % size[1], z};
  const unsigned quad = lane % (size[0] * size[1]) / 4;
  return {quad % (size[0] / 2) * 2 + lane % 2, quad / (size[0] / 2) * 2 + lane / 2 % 2, z};
}

void Machine::shape_group(uint64_t index) {
  group_ = index;
  group_id_ = position_of(index);
  if (const Extent size = size_of(group_id_); size != group_size_) {
    group_size_ = size;
    num_lanes_ = size[0] * size[1] * size[2];
    all_ = Mask::below(num_lanes_);
    for (unsigned lane = 0; lane < num_lanes_; ++lane) {
      const Extent id = local_id(size, lane);
      for (unsigned i = 0; i < 3; ++i) local_ids_[i][lane] = id[i];
    }
  }
  for (unsigned i = 0; i < 3; ++i) group_id_[i] += job_.grid.base_group[i];
  // What an earlier workgroup left behind would make undefined values depend on the number of threads.
  std::memset(memory_.data(), 0, memory_size_);
  if (tracks_undefined()) std::memset(memory_shadow_.data(), 1, memory_size_);
  if (races_) races_->begin_group(index);
}

std::string Machine::describe_invocation(uint64_t group, unsigned lane) const {
  Position position = position_of(group);
  const Extent local = local_id(size_of(position), lane);
  Position global;
  for (unsigned i = 0; i < 3; ++i) {
    position[i] += job_.grid.base_group[i];
    global[i] = position[i] * job_.grid.local[i] + job_.grid.offset[i] + local[i];
  }
  return concat("invocation ", tuple(global), ", which is ", tuple(local), " of workgroup ", tuple(position));
}

Error Machine::describe_fault(const Origin& origin, unsigned lane, std::string_view cause) const {
  constexpr size_t kMaxCallers = 8;
  // The cause may go on in lines of its own.
  const size_t first_line = std::min(cause.find('\n'), cause.size());
  Error error(ErrorCode::fault, concat(cause.substr(0, first_line), "\n  in ", describe_invocation(group_, lane),
                                       "\n  at ", describe_instruction(origin)));
  set_place(error, origin);
  const std::vector<Call>& calls = strand_.calls;
  for (size_t depth = calls.size(); depth > 1 && calls.size() - depth < kMaxCallers; --depth) {
    const Origin& caller = code().segments[calls[depth - 1].caller.segment - 1].origin;
    error.message += concat("\n  from ", describe_instruction(caller));
    set_place(error, caller);
  }
  error.message += cause.substr(first_line);
  return error;
}

void Machine::fault(const Origin& origin, unsigned lane, std::string_view cause) const {
  throw describe_fault(origin, lane, cause);
}

void Machine::warn(const Origin& origin, unsigned lane, std::string_view cause) const {
  const std::lock_guard lock(job_.warning_mutex);
  if (!may_warn()) return;
  job_.warned_group = group_;
  job_.warning = describe_fault(origin, lane, cause);
}

Machine::Window Machine::open_window(const Step& step, unsigned lane, Pointer pointer, uint64_t size, Use use) const {
  constexpr uint64_t kNullPage = 4096;
  const Pointer resolved = object(pointer) ? pointer : bindings().from_address(pointer);
  const Object* target = object(resolved);
  if (!target && pointer < kNullPage) fault(step.origin, lane, concat(use, " through a null pointer"));
  if (!target)
    fault(step.origin, lane, concat(use, " at the address ", hexadecimal(pointer), ", which is in no buffer"));

  const auto offset = static_cast<uint64_t>(offset_of(resolved));
  const uint64_t starts = size <= target->size ? target->size - size + 1 : 0;
  if (offset >= starts) {
    const bool is_buffer =
        target->mode == nir::Mode::ubo || target->mode == nir::Mode::ssbo || target->role == Object::Role::argument;
    if (job_.options.robust_buffers && is_buffer && target->is_bound) return {};
    fault(step.origin, lane, describe_bad_access(*target, offset_of(resolved), size, use));
  }
  if (is_write(use) && !target->is_writable)
    fault(step.origin, lane, concat(use, " to ", *target, ", which is read-only"));
  return {pointer - offset, starts, target->data, target->lane_stride, target};
}

std::byte* Machine::locate(const Step& step, unsigned lane, Pointer pointer, uint64_t size, Use use) {
  const Window window = open_window(step, lane, pointer, size, use);
  if (!window.object) return nullptr;
  std::byte* place = window.data + lane * window.lane_stride + (pointer - window.base);
  if (races_) check_race(step, lane, use, *window.object, place, size);
  return place;
}

const Machine::Places& Machine::locate_all(const Step& step, uint64_t offset, uint64_t size, Use use) {
  const Pointer* pointers = lanes<Pointer>(step.srcs[0]);
  if (races_) {
    for (const unsigned lane : active_) places_[lane] = locate(step, lane, pointers[lane] + offset, size, use);
    return places_;
  }
  Window window;
  for (const unsigned lane : active_) {
    const Pointer pointer = pointers[lane] + offset;
    if (pointer - window.base >= window.starts) [[unlikely]] {
      window = open_window(step, lane, pointer, size, use);
      if (!window.object) {
        places_[lane] = nullptr;
        continue;
      }
    }
    places_[lane] = window.data + lane * window.lane_stride + (pointer - window.base);
  }
  return places_;
}

void Machine::check_race(const Step& step, unsigned lane, Use use, const Object& object, const std::byte* place,
                         uint64_t size) {
  if (object.lane_stride != 0 || object.mode == nir::Mode::ubo || object.mode == nir::Mode::push_const) return;
  Space space = object.mode == nir::Mode::shared ? Space::shared : Space::buffer;
  if (object.mode == nir::Mode::uniform) space = Space::image;
  const std::optional<RaceDetector::Access> other = races_->access(step, lane, use, space, place, size);
  if (!other) return;
  const std::string where = space == Space::image ? "of a texel" : concat("at offset ", place - object.data);
  fault(step.origin, lane,
        concat("data race: ", use, " ", where, " of ", object, "\nnothing orders it after the ", other->use, "\n  in ",
               describe_invocation(other->group, other->lane), "\n  at ", describe_instruction(other->step->origin)));
}

void Machine::require_defined(const Origin& origin, Reg reg, std::string_view what) const {
  const uint8_t* shadow = undefined(reg);
  for (const unsigned lane : active_) {
    if (shadow[lane] != 0) fault(origin, lane, concat("use of an undefined value: ", what));
  }
}

void Machine::track_undefined(const Step& step) {
  const std::span<const Reg> srcs = step.srcs;
  for (const Reg src : srcs.first(step.checked))
    require_defined(step.origin, src, "an address or operand depends on it");
  if (step.shadow) return step.shadow(*this, step);
  for (const Reg dest : step.dests) {
    for (const unsigned lane : active_) {
      uint8_t any = 0;
      for (const Reg src : srcs.subspan(step.checked)) any |= undefined(src)[lane];
      undefined(dest)[lane] = any;
    }
  }
}

}  // namespace spinir::interp
