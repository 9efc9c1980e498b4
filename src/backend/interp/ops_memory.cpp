// Loads, stores, copies and initializers.
#include <algorithm>

#include "backend/interp/decoder.h"
#include "backend/interp/machine.h"

namespace spinir::interp {

using namespace nir;

namespace {

/// Of the parts of one copy between layouts.
constexpr uint64_t kMaxCopyParts = 1 << 22;

void load_shadows(Machine& m, const Step& step, const Machine::Places& places) {
  for (const unsigned lane : m.active()) {
    const uint8_t* shadow = m.undefined(places[lane]);
    if (!shadow) continue;
    for (const Reg dest : step.dests) {
      m.undefined(dest)[lane] = *std::max_element(shadow, shadow + dest.size);
      shadow += dest.size;
    }
  }
}

void run_load(Machine& m, const Step& step) {
  const unsigned size = step.dests[0].size;
  const Machine::Places& places = m.locate_all(step, step.imm[0], size * step.dests.size(), Use::read);
  with_size(size, [&]<class T>(T) {
    for (size_t i = 0; i < step.dests.size(); ++i) {
      T* results = m.lanes<T>(step.dests[i]);
      for (const unsigned lane : m.active()) {
        T value = 0;
        if (places[lane]) std::memcpy(&value, places[lane] + i * sizeof value, sizeof value);
        results[lane] = value;
      }
    }
  });
  if (m.tracks_undefined()) load_shadows(m, step, places);
}

/// Buffers have no shadow, so an undefined value is reported on its way there. imm[1] counts trailing padding.
void store_shadows(Machine& m, const Step& step, const Machine::Places& places) {
  for (const unsigned lane : m.active()) {
    uint8_t* shadow = m.undefined(places[lane]);
    for (size_t i = 1; i < step.srcs.size(); ++i) {
      const Reg src = step.srcs[i];
      if (shadow) {
        shadow = std::fill_n(shadow, src.size, m.undefined(src)[lane]);
      } else if (places[lane] && m.undefined(src)[lane] != 0 && i + step.imm[1] < step.srcs.size()) {
        m.fault(step.origin, lane, "use of an undefined value: it is written to a buffer");
      }
    }
  }
}

void run_store(Machine& m, const Step& step) {
  const std::span<const Reg> values = std::span(step.srcs).subspan(1);
  const Machine::Places& places = m.locate_all(step, step.imm[0], values[0].size * values.size(), Use::write);
  if (m.tracks_undefined()) store_shadows(m, step, places);
  with_size(values[0].size, [&]<class T>(T) {
    for (size_t i = 0; i < values.size(); ++i) {
      const T* sources = m.lanes<T>(values[i]);
      for (const unsigned lane : m.active()) {
        if (places[lane]) std::memcpy(places[lane] + i * sizeof(T), &sources[lane], sizeof(T));
      }
    }
  });
}

void copy_bytes(Machine& m, const Step& step, unsigned lane, const Run& run) {
  if (run.size == 0) return;
  const std::byte* source = m.locate(step, lane, advance(m.get(step.srcs[1], lane), run.source), run.size, Use::read);
  std::byte* dest = m.locate(step, lane, advance(m.get(step.srcs[0], lane), run.dest), run.size, Use::write);
  if (!dest) return;
  const auto move = [&](void* to, const void* from) {
    from ? std::memmove(to, from, run.size) : std::memset(to, 0, run.size);
  };
  move(dest, source);
  if (uint8_t* shadow = m.undefined(dest)) move(shadow, m.undefined(source));
}

void run_copy(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    for (const Run& run : m.code().copies[step.imm[0]]) copy_bytes(m, step, lane, run);
  }
}

void run_memcpy(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) copy_bytes(m, step, lane, {0, 0, m.get(step.srcs[2], lane)});
}

/// Lists the bytes that a copy moves. Padding in a declared layout may hold other data, so it is left out.
class CopyPlanner {
 public:
  explicit CopyPlanner(bool may_merge) : may_merge_(may_merge) {}

  // It recurses no deeper than kMaxTypeDepth.
  void add(const Type* dest, uint64_t dest_offset, const Type* source, uint64_t source_offset) {
    if (++parts_ > kMaxCopyParts) fail(ErrorCode::limit, "a copy has more than ", kMaxCopyParts, " parts");
    const bool is_composite = dest->is_indexable() || dest->is(TypeKind::struct_);
    const bool is_plain = may_merge_ && dest == source && !dest->has_layout && !dest->is(TypeKind::vector);
    if (!is_composite || is_plain) return add({dest_offset, source_offset, dest->size});
    for (uint32_t i = 0; i < dest->num_children(); ++i)
      add(dest->child(i), dest_offset + dest->child_offset(i), source->child(i),
          source_offset + source->child_offset(i));
  }

  std::vector<Run> runs;

 private:
  void add(const Run& run) {
    Run* last = runs.empty() || !may_merge_ ? nullptr : &runs.back();
    if (last && last->dest + last->size == run.dest && last->source + last->size == run.source)
      last->size += run.size;
    else
      runs.push_back(run);
  }

  bool may_merge_;
  uint64_t parts_ = 0;
};

void decode_copy(Decoder& d, const CopyDeref& copy) {
  // Robust access drops each scalar by itself.
  CopyPlanner planner(!d.options.robust_buffers);
  planner.add(copy.dest()->type(), 0, copy.source()->type(), 0);
  d.code.decoded_size += planner.runs.size() * sizeof(Run);
  if (d.code.decoded_size > kMaxMemory)
    fail(ErrorCode::limit, "copies need more than ", kMaxMemory, " bytes to describe");
  d.emit(run_copy, {}, {d.scalar(copy.dest()), d.scalar(copy.source())}, {d.code.copies.size()}).checked = 2;
  d.code.copies.push_back(std::move(planner.runs));
}

/// Visits each active lane's copy of the variable with object imm[0], or the one copy of a shared variable.
template <class Visit>
void for_each_copy(Machine& m, const Step& step, Visit visit) {
  const Object& object = *m.object(pointer_to(step.imm[0]));
  if (object.size == 0) return;
  for (const unsigned lane : m.active()) {
    visit(object.data + lane * object.lane_stride, object.size);
    if (object.lane_stride == 0) return;
  }
}

void run_initialize(Machine& m, const Step& step) {
  const std::vector<std::byte>& bytes = m.code().initializers[step.imm[1]];
  for_each_copy(m, step, [&](std::byte* place, uint64_t size) {
    bytes.empty() ? std::memset(place, 0, size) : std::memcpy(place, bytes.data(), size);
    if (uint8_t* shadow = m.undefined(place)) std::memset(shadow, 0, size);
  });
}

void run_forget(Machine& m, const Step& step) {
  for_each_copy(m, step, [&](std::byte* place, uint64_t size) { std::memset(m.undefined(place), 1, size); });
}

/// The value of a system variable that a constant pointer points into, without a trip through memory.
std::optional<Regs> read_system_variable(Decoder& d, Reg pointer, Shape shape) {
  const std::optional<Pointer> known = d.known(pointer);
  if (!known || object_of(*known) >= d.statics.objects.size()) return std::nullopt;
  const Variable* variable = d.statics.objects[object_of(*known)].variable;
  if (!variable || variable->mode != Mode::system || variable->type->shape.bits != shape.bits) return std::nullopt;
  const auto offset = static_cast<uint64_t>(offset_of(*known));
  const uint64_t first = offset / register_size(shape);
  if (offset % register_size(shape) != 0 || first >= kMaxComponents) return std::nullopt;
  if (first + shape.components > variable->type->shape.components) return std::nullopt;
  const Regs whole = emit_system_value(d, variable->decorations.builtin, variable->type->shape);
  return Regs(whole.data() + first, whole.data() + first + shape.components);
}

uint32_t component_stride(const Def* deref) {
  return deref->type()->is(TypeKind::vector) ? deref->type()->stride.value : 0;
}

Regs decode_load(Decoder& d, const Instr& load) {
  const Def* deref = load.src(0);
  const Reg pointer = d.scalar(deref);
  if (!load.shape.is_pointer()) {
    std::optional<Regs> value = read_system_variable(d, pointer, load.shape);
    return value ? *value : emit_load(d, pointer, load.shape, component_stride(deref));
  }
  // A handle is the pointer to its descriptor.
  if (deref->mode() == Mode::uniform) return {pointer};
  return {emit_from_address(d, emit_load(d, pointer, d.statics.shader.types.pointer_bits)[0])};
}

void decode_store(Decoder& d, const StoreDeref& store) {
  Regs value = d.value(store.value());
  if (store.value()->shape.is_pointer())
    value = {emit_resize(d, emit_to_address(d, value[0]), d.statics.shader.types.pointer_bits / 8)};
  emit_store(d, d.scalar(store.deref()), value, store.write_mask(), component_stride(store.deref()));
}

/// Whether a vector is accessed as a whole. Robust access drops each component by itself.
bool is_one_access(const Decoder& d, unsigned size, uint32_t stride) {
  return (stride == 0 || stride == size) && !d.options.robust_buffers;
}

}  // namespace

Regs emit_load(Decoder& d, Reg pointer, Shape shape, uint32_t stride) {
  Regs value = d.fresh(shape);
  const unsigned size = value[0].size;
  if (is_one_access(d, size, stride)) {
    d.emit(run_load, value, {pointer}).checked = 1;
  } else {
    for (uint64_t i = 0; i < value.size(); ++i)
      d.emit(run_load, {value[i]}, {pointer}, {i * (stride != 0 ? stride : size)}).checked = 1;
  }
  if (shape.bits != 1) return value;
  for (Reg& component : value) component = emit_alu(d, Op::ine, 1, {component, d.constant(1, 0)});
  return value;
}

void emit_store(Decoder& d, Reg pointer, const Regs& value, uint32_t write_mask, uint32_t stride) {
  const unsigned size = value[0].size;
  const uint64_t all = bit_mask(value.size());
  if (is_one_access(d, size, stride) && (write_mask & all) == all) {
    Regs srcs = {pointer};
    srcs.insert(srcs.end(), value.begin(), value.end());
    // Compilers of OpenCL C store three components as four.
    const bool is_padded =
        value.size() == 4 && d.statics.shader.environment == Environment::opencl && value[3] == d.undefined(size);
    d.emit(run_store, {}, std::move(srcs), {0, is_padded ? 1U : 0U}).checked = 1;
    return;
  }
  for (uint64_t i = 0; i < value.size(); ++i) {
    if ((write_mask >> i & 1) != 0)
      d.emit(run_store, {}, {pointer, value[i]}, {i * (stride != 0 ? stride : size)}).checked = 1;
  }
}

void emit_initializer(Decoder& d, const Variable& variable) {
  const Constant* value = variable.initializer;
  if (!value) {
    if (d.options.check_uninit) d.emit(run_forget, {}, {}, {object_of(variable)});
    return;
  }
  d.address_of(variable);
  if (value->kind == ConstantKind::address) d.address_of(*value->variable);
  d.emit(run_initialize, {}, {}, {object_of(variable), d.code.initializers.size()});
  std::vector<std::byte>& bytes = d.code.initializers.emplace_back();
  if (value->kind == ConstantKind::zero) return;
  d.code.decoded_size += variable.type->size;
  if (d.code.decoded_size > kMaxMemory) fail(ErrorCode::limit, "initializers take more than ", kMaxMemory, " bytes");
  bytes.resize(variable.type->size);
  d.statics.initialize(bytes.data(), variable);
}

bool decode_memory(Decoder& d, const Instr& instr) {
  if (instr.op >= Op::deref_atomic_load && instr.op <= Op::deref_atomic_swap) {
    const auto kind = static_cast<AtomicKind>(ops_between(Op::deref_atomic_load, instr.op));
    emit_atomic(d, instr, kind, d.scalar(instr.src(0)), instr.srcs().subspan(1));
    return true;
  }
  switch (instr.op) {
    case Op::load_deref: d.define(instr, decode_load(d, instr)); break;
    case Op::store_deref: decode_store(d, instr.as<StoreDeref>()); break;
    case Op::copy_deref: decode_copy(d, instr.as<CopyDeref>()); break;
    case Op::memcpy_deref:
      d.emit(run_memcpy, {}, {d.scalar(instr.src(0)), d.scalar(instr.src(1)), d.scalar(instr.src(2))}).checked = 3;
      break;
    default: return false;
  }
  return true;
}

}  // namespace spinir::interp
