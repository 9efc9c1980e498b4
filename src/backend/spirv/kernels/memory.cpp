// Each part of local or private memory becomes an array of the widest cells that all its accesses allow. So a variable
// that is never cast keeps elements of its own size.

#include <algorithm>
#include <bit>
#include <map>

#include "backend/spirv/kernels/cells.h"
#include "backend/spirv/kernels/lowering.h"
#include "backend/spirv/kernels/partition.h"
#include "nir/lower/atomics.h"
#include "nir/lower/derefs.h"
#include "nir/lower/kernel_arguments.h"
#include "nir/op_ranges.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::spirv::kernels {

using namespace nir;

namespace {

// Through lower_explicit_io(), an access carries the number of its part in the bits that Access leaves free.
constexpr unsigned kPartShift = 8 * sizeof(Access);
constexpr uint32_t kMostParts = 1U << (32 - kPartShift);
constexpr Modes kOwnModes = {Mode::shared, Mode::function_temp, Mode::shader_temp, Mode::generic};

struct Array {
  uint32_t cell_size() const { return std::max(narrowest, widest_atomic); }

  std::string_view name;
  uint64_t fixed_size = 0;
  uint32_t narrowest = kWidestAccess;
  uint32_t widest_atomic = 0;
  /// Of the variables and the arguments so far, in bytes.
  const Constant* end = nullptr;
  Variable* variable = nullptr;
};

bool is_local_argument(const Param& param) {
  return param.type->is(TypeKind::pointer) && param.type->mode == Mode::shared;
}

uint32_t alignment_of(const Type* type, const Decorations& decorations) {
  return std::max<uint32_t>(type ? type->align : 1, std::bit_floor(decorations.get(Field::alignment).value_or(1)));
}

void check_pointer_size(const Instr& instr) {
  const bool is_far = instr.shape.is_pointer() && (instr.mode() == Mode::generic || !Partition::covers(instr.mode()));
  if (is_far && (instr.op == Op::int_to_ptr || instr.op == Op::load_deref))
    refuse("a device address has 64 bits, and the module makes a pointer into ", instr.mode(), " memory from 32");
}

class MemoryLowering {
 public:
  MemoryLowering(Shader& shader, Module& module)
      : shader_(shader),
        function_(*shader.entry_point().function),
        module_(module),
        scratch_(shader.memory()),
        partition_(function_, scratch_) {}

  void run(spv::clspv::Kernel& kernel) {
    place_variables();
    for_each_instr(shader_, [&](Instr& instr) { label(instr); });
    AddressFormats formats = AddressFormats::all(shader_);
    formats[Mode::global] = formats[Mode::constant] = AddressFormat::global64;
    if (shader_.entry_point().stage == Stage::compute)
      formats[Mode::ssbo] = formats[Mode::push_const] = formats[Mode::constant] = AddressFormat::logical;
    lower_explicit_io(shader_, formats);
    shader_.remove_variables([](const Variable* variable) { return kOwnModes.contains(variable->mode); });

    for_each_instr(shader_, [&](const Instr& instr) { measure(instr); });
    rewrite(shader_, [&](Builder& b, Instr& instr) -> Def* { return simplify_atomic(b, instr); });
    lower_atomics(shader_, [&](const Instr& atomic, Space space) { return swapped_word(atomic, space); });
    place_arguments(kernel);
    for (const auto& [key, home] : arrays_) kernel.local_memory += key.second == Space::shared ? home.fixed_size : 0;
    rewrite(shader_, [&](Builder& b, Instr& instr) -> Def* { return lower_access(b, instr); });
  }

 private:
  Array& array(uint32_t part, Space space) { return arrays_[{part % kMostParts, space}]; }

  /// Null unless this accesses local or private memory.
  Array* array_of(const Instr& instr) {
    const std::optional<LoweredAccess> access = LoweredAccess::of(instr);
    if (!access || (access->space != Space::shared && access->space != Space::scratch)) return nullptr;
    return &array(*instr.find(Index::access) >> kPartShift, access->space);
  }

  void place_variables() {
    for (Variable* local : function_.locals) local->mode = Mode::shader_temp;
    std::ranges::copy(std::exchange(function_.locals, {}), std::back_inserter(shader_.variables));
    TypeSearch holds_opaque(scratch_, is_opaque);
    // Accesses that were lowered before have no label, so their variables are in part 0.
    array(0, Space::scratch).fixed_size = placed_size(shader_, Mode::shader_temp);
    for (Variable* variable : shader_.variables) {
      const bool is_placed = variable->mode == Mode::shader_temp && variable->decorations.get(Field::driver_location);
      if (!kOwnModes.contains(variable->mode) || is_placed) continue;
      if (holds_opaque(variable->type)) refuse("Vulkan cannot keep ", variable->type, " in a variable");
      Array& home = array(partition_.of(*variable), variable->mode == Mode::shared ? Space::shared : Space::scratch);
      const uint64_t offset = align_up(home.fixed_size, alignment_of(variable->type, variable->decorations));
      home.name = home.fixed_size == 0 ? variable->name : "";
      home.fixed_size = offset + variable->type->size;
      if (home.fixed_size > INT32_MAX)
        fail(ErrorCode::limit, "a kernel's variables take more bytes than the limit of ", INT32_MAX);
      variable->decorations.set(Field::driver_location, offset);
    }
  }

  void label(Instr& instr) {
    if (shader_.types.pointer_bits == 32) check_pointer_size(instr);
    if (is_between(instr.op, Op::load_deref, Op::deref_atomic_swap) && Partition::covers(instr.src(0)->mode()))
      *instr.find(Index::access) |= partition_.of(*instr.src(0)) << kPartShift;
  }

  void measure(const Instr& instr) {
    Array* home = array_of(instr);
    if (!home) return;
    home->narrowest = std::min(home->narrowest, unit_of(instr));
    const LoweredAccess access = *LoweredAccess::of(instr);
    if (access.space == Space::shared && access.kind > AccessKind::store)
      home->widest_atomic = std::max({home->widest_atomic, unit_of(instr), kWordSize});
  }

  // Leaves no atomic load or store in private memory, and no atomic store of less than a cell.
  Def* simplify_atomic(Builder& b, const Instr& instr) {
    const Array* home = array_of(instr);
    if (!home) {
      // The access may have come from a generic pointer.
      if (LoweredAccess::of(instr)) *instr.find(Index::access) &= bit_mask(kPartShift);
      return nullptr;
    }
    const uint32_t access = *instr.find(Index::access);
    const uint32_t size = unit_of(instr);
    if (instr.op == Op::scratch_atomic_load)
      return b.emit(Op::load_scratch, instr.shape, {instr.src(0)}, {}, {access, size});
    if (instr.op == Op::scratch_atomic_store)
      return b.emit(Op::store_scratch, {}, {instr.src(0), instr.src(1)}, {}, {1, access, size});
    if (instr.op != Op::shared_atomic_store || size == home->cell_size()) return nullptr;
    return b.emit(Op::shared_atomic, instr.src(0)->shape, {instr.src(1), instr.src(0)}, {},
                  {static_cast<uint32_t>(AtomicOp::xchg), access, *instr.find(Index::memory_scope),
                   *instr.find(Index::semantics)});
  }

  unsigned swapped_word(const Instr& atomic, Space space) {
    const auto op = static_cast<AtomicOp>(*atomic.find(Index::atomic_op));
    const unsigned bits = space == Space::shared ? 8 * array_of(atomic)->cell_size() : std::max(atomic.bit_size(), 32U);
    const bool adds_floats = op == AtomicOp::fadd && space == Space::global && bits == 32;
    const bool has_op = op < AtomicOp::fadd || (adds_floats && module_.target.float_atomic_add);
    return has_op && atomic.shape == Shape(bits) ? 0 : bits;
  }

  const Constant* number(uint64_t value) { return shader_.scalar_constant(BaseType::uint32, value); }

  const Constant* compute(Op op, const Constant* a, const Constant* b) {
    const uint32_t value = op == Op::iadd   ? a->value + b->value
                           : op == Op::imul ? a->value * b->value
                                            : a->value / b->value;
    if (!a->is_open() && !b->is_open()) return number(value);
    const std::array operands = {a, b};
    return shader_.add_constant(
        {.type = a->type, .kind = ConstantKind::expression, .op = op, .value = value, .elements = operands});
  }

  const Constant* count_steps(const Array& home, uint32_t step) {
    return compute(Op::udiv, compute(Op::iadd, home.end ? home.end : number(home.fixed_size), number(step - 1)),
                   number(step));
  }

  // An argument's constant counts bytes, since a runtime would drop the rest of a division by the size of a cell.
  void place_arguments(spv::clspv::Kernel& kernel) {
    const std::span<Def*> starts = scratch_.array<Def*>(function_.params.size());
    Builder top(function_, Cursor::after_phis(*function_.first_block));
    for (uint32_t i = 0; i < starts.size(); ++i) {
      const Param& param = function_.params[i];
      if (!is_local_argument(param)) continue;
      Record& record = add_argument(kernel, Kind::argument_workgroup, function_, i);
      record.spec_id = module_.next_spec_id++;
      record.size = 1;
      Array& home = array(partition_.of_argument(i), Space::shared);
      const uint32_t step = std::max(alignment_of(param.type->element, param.decorations), kWidestAccess);
      const Constant* steps = count_steps(home, step);
      const Constant* start = compute(Op::imul, steps, number(step));
      home.end = compute(Op::iadd, start, add_spec_constant(shader_, record.spec_id));
      starts[i] = formula::Var(formula::imul(formula::Var(top, top.constant(*steps)), step)).def();
    }
    rewrite(shader_, [&](Builder&, LoadKernelInput& load) -> Def* { return starts[load.param_idx()]; });
  }

  Variable* declare(const Array& home, Space space) {
    const Constant* count = count_steps(home, home.cell_size());
    const Number length{std::max<uint32_t>(count->value, 1), count->is_open() ? count : nullptr};
    const Type* type = shader_.types.array(cell_type(home.cell_size()), length);
    return space == Space::shared ? shader_.add_variable(Mode::shared, type, home.name)
                                  : function_.add_local(type, home.name);
  }

  Def* lower_access(Builder& b, const Instr& instr) {
    Array* home = array_of(instr);
    if (!home) return nullptr;
    const LoweredAccess access = *LoweredAccess::of(instr);
    if (!home->variable) home->variable = declare(*home, access.space);
    Cells cells(b, home->cell_size(), [&](Def* index) { return b.deref_array(b.deref_var(home->variable), index); });
    return cells.lower(instr, instr.src(access.address_src()));
  }

  Shader& shader_;
  Function& function_;
  Module& module_;
  Arena scratch_;
  Partition partition_;
  std::pmr::map<std::pair<uint32_t, Space>, Array> arrays_{&scratch_};
};

}  // namespace

void lower_memory(Shader& shader, Module& module, spv::clspv::Kernel& kernel) {
  // lower_explicit_io() starts with these too, but the accesses that they make must be labelled.
  prepare_kernel_arguments(shader, kOwnModes);
  lower_variable_initializers(shader, kOwnModes);
  lower_var_copies(shader);
  lower_memcpy(shader, Modes::all());
  MemoryLowering(shader, module).run(kernel);
}

}  // namespace spinir::backend::spirv::kernels
