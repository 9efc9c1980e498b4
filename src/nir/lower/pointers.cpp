#include "nir/lower/pointers.h"

#include <algorithm>
#include <bit>

#include "nir/lower/memory_access.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

// Shared memory, scratch memory and the like start at a multiple of this.
constexpr uint32_t kBaseAlignment = 16;

bool is_buffer(Mode mode) { return mode == Mode::ubo || mode == Mode::ssbo; }

// How many descriptors one value of a type in a buffer mode stands for.
uint32_t count_descriptors(const Type* type) {
  uint32_t count = 1;
  for (; type->is(TypeKind::array); type = type->element) count *= type->length.value;
  return count;
}

class Lowerer {
 public:
  Lowerer(Function& function, const PointerLowering& lowering, bool is_entry)
      : function_(function),
        lowering_(lowering),
        is_entry_(is_entry),
        scratch_(function.shader.memory()),
        pointers_(scratch_.array<Pointer*>(function.num_instrs)),
        b_(function),
        addresses_(b_, lowering.formats),
        accesses_(b_, lowering.formats, lowering.generic_targets) {}

  bool run() {
    for (Block& block : function_.blocks()) lower(block);
    for (const auto& [block, phi] : phis_) complete_phi(*block, *phi);
    if (!progress_) return false;
    function_.resolve_aliases();
    remove_dead_derefs(function_);
    return true;
  }

 private:
  /// What a pointer-shaped def has become.
  struct Pointer {
    Address address;
    Mode mode;                    // Of the def.
    bool keeps_def = false;       // Whether the def is still there for an op that has no lowered form.
    Variable* binding = nullptr;  // Set while the pointer is to one or more whole descriptors.
    Def* element = nullptr;       // The first of them; null stands for zero.
    bool is_descriptor_array = false;
  };

  bool is_lowered(Shape shape) const { return shape.is_pointer() && lowering_.modes.contains(shape.mode()); }
  Shape packed_shape(Mode mode) const { return shape_of(lowering_.formats[mode]); }
  Pointer* find(const Def* def) const { return def->index < pointers_.size() ? pointers_[def->index] : nullptr; }

  const Address& address_of(const Def* def) const {
    const Pointer* pointer = find(def);
    if (!pointer)
      fail(ErrorCode::unsupported, "a pointer into a variable without bytes is mixed with others; inline the calls");
    if (pointer->is_descriptor_array)
      fail(ErrorCode::unsupported, "a pointer to an array of descriptors is used as a value; inline the calls");
    return pointer->address;
  }
  Def* pack(const Def* def) {
    const Address& address = address_of(def);
    return addresses_.pack(address, find(def)->mode);
  }

  void define(const Def& def, const Pointer& pointer) {
    pointers_[def.index] = scratch_.make<Pointer>(pointer);
    if (has(def.flags, InstrFlags::non_uniform)) pointers_[def.index]->address.access |= Access::non_uniform;
    progress_ = true;
  }
  // For a pointer that nothing refers to once its users are lowered.
  void define_and_remove(Instr& instr, const Address& address) {
    define(instr, {address, instr.mode()});
    b_.cursor.block->remove(&instr);
  }
  // For an instruction that now yields the packed form itself. The cursor must be past it.
  void define_as_packed(Instr& instr) {
    const Mode mode = instr.mode();
    instr.shape = packed_shape(mode);
    define(instr, {addresses_.unpack(&instr, mode), mode});
  }
  void replace(Instr& instr, Def* def) {
    b_.cursor.block->replace(&instr, def);
    progress_ = true;
  }

  void lower(Block& block) {
    b_.cursor = Cursor::after_phis(block);
    Instr* instr = b_.cursor.before;
    for (Instr* phi = block.first; phi && phi->op == Op::phi; phi = phi->next) {
      if (!is_lowered(phi->shape) || is_into_opaque(*phi->src(0))) continue;
      phis_.emplace_back(&block, phi);
      define_as_packed(*phi);
    }
    while (instr) {
      b_.cursor.before = instr;
      b_.location = function_.location(*instr);
      resolve_srcs(*instr);
      lower(*std::exchange(instr, instr->next));
    }
    Block& last = *b_.cursor.block;
    b_.cursor.before = nullptr;
    if (last.exit == Exit::return_ && lowering_.lowers(function_.return_type)) last.operand = pack(last.operand);
  }

  bool is_into_opaque(const Def& def) const { return is_lowered(def.shape) && !find(&def); }

  void complete_phi(const Block& block, Instr& phi) {
    for (uint32_t i = 0; i < block.num_preds; ++i) {
      b_.cursor = Cursor::end_of(*block.preds()[i]);
      phi.srcs()[i] = pack(phi.src(i));
    }
  }

  void lower(Instr& instr) {
    if (instr.op == Op::call) return lower_call(instr.as<Call>());
    if (instr.op >= Op::load_deref && instr.op <= Op::deref_atomic_swap && instr.op != Op::copy_deref)
      return lower_access(instr);
    const bool uses_address = std::ranges::any_of(instr.srcs(), [&](const Def* src) { return find(src) != nullptr; });
    if (instr.is_deref() && uses_address) return lower_deref(instr);
    if (uses_address) return lower_use(instr);
    if (is_lowered(instr.shape)) lower_root(instr);
  }

  // Pointers that do not come from other pointers of a lowered mode.
  void lower_root(Instr& instr) {
    const Mode mode = instr.mode();
    switch (instr.op) {
      case Op::deref_var: return lower_variable(instr.as<DerefVar>());
      case Op::load_param: return lower_param(instr.as<LoadParam>());
      case Op::int_to_ptr: return define_and_remove(instr, addresses_.from_integer(instr.src(0), mode));
      case Op::null_ptr: return define(instr, {addresses_.unpack(addresses_.null(mode), mode), mode, true});
      case Op::undefined: return define(instr, {addresses_.unpack(b_.undef(packed_shape(mode)), mode), mode, true});
      case Op::buffer_pointer:
        return define_and_remove(
            instr, addresses_.buffer(mode, b_.heap_buffer_index(addresses_.index_shape(mode), instr.src(0))));
      default:
        if (instr.num_srcs == 0 || !is_into_opaque(*instr.srcs()[instr.op == Op::bcsel ? 1 : 0]))
          fail(ErrorCode::unsupported, instr.op, " makes a pointer into ", mode,
               " from one that has no address format");
    }
  }

  void lower_variable(DerefVar& deref) {
    Variable* variable = deref.variable();
    const Mode mode = deref.mode();
    Pointer pointer{addresses_.start(mode), mode, variable->mode == mode};
    Address& address = pointer.address;
    if (is_buffer(mode)) {
      pointer.binding = variable;
      pointer.is_descriptor_array = variable->type->is(TypeKind::array);
      select_buffer(pointer);
    } else if (lowering_.holds_opaque(variable->type)) {
      return;
    } else if (address.space == Space::global || address.space == Space::global_constant) {
      address.base = b_.load_variable_address(addresses_.flat_shape(mode), variable);
      address.align = std::bit_floor(std::max(variable->decorations.get(Field::alignment).value_or(1), 1U));
    } else {
      address.align = kBaseAlignment;
      if (mode == Mode::push_const) variable->decorations.set(Field::driver_location, 0);
      address.add_constant(variable->decorations.get(Field::driver_location).value_or(0));
    }
    address.access |= variable->decorations.access;
    define(deref, pointer);
  }

  void select_buffer(Pointer& pointer) {
    if (pointer.is_descriptor_array) return;
    const Decorations& decorations = pointer.binding->decorations;
    const Access access = pointer.address.access;
    Def* index =
        b_.vulkan_resource_index(addresses_.index_shape(pointer.mode), pointer.element ? pointer.element : b_.imm32(0),
                                 {decorations.get(Field::descriptor_set).value_or(0),
                                  decorations.get(Field::binding).value_or(0), pointer.mode});
    if (has(access, Access::non_uniform)) index->flags |= InstrFlags::non_uniform;
    pointer.address = addresses_.buffer(pointer.mode, index);
    pointer.address.access = access;
  }

  void lower_param(LoadParam& load) {
    const Param& param = function_.params[load.param_idx()];
    if (!lowering_.lowers(param.type)) return;
    if (!is_entry_) {
      b_.cursor.before = load.next;
      return define_as_packed(load);
    }
    const Mode mode = load.mode();
    Address address = addresses_.start(mode);
    if (address.space == Space::scratch) {
      address.space = Space::kernel_input;
      address.param = load.param_idx();
      return define_and_remove(load, address);
    }
    const bool is_offset = address.space == Space::shared;
    if (!is_offset && address.space != Space::global && address.space != Space::global_constant)
      fail(ErrorCode::unsupported, "a kernel's argument into ", mode, " cannot have the format ",
           lowering_.formats[mode]);
    const Shape shape = is_offset ? 32 : addresses_.flat_shape(mode);
    const LoadKernelInput::Indices indices{.align = shape.bits / 8U, .param_idx = load.param_idx()};
    (is_offset ? address.offset : address.base) = b_.load_kernel_input(shape, b_.imm32(0), indices);
    address.align = std::bit_floor(std::max(param.decorations.get(Field::alignment).value_or(1), 1U));
    define_and_remove(load, address);
  }

  void lower_deref(Instr& deref) {
    Pointer pointer = *find(deref.src(0));
    Address& address = pointer.address;
    if (deref.op == Op::deref_cast) return lower_cast(deref.as<DerefCast>(), pointer);
    const Type* parent = deref.src(0)->type();
    if (pointer.is_descriptor_array || (pointer.binding && deref.op == Op::deref_ptr_as_array && is_block(parent)))
      return step_descriptors(deref, pointer);
    pointer.binding = nullptr;
    if (const auto* member = deref.try_as<DerefStruct>()) {
      address.add_constant(parent->child_offset(member->member()));
      address.access |= parent->members[member->member()].decorations->access;
    } else {
      const uint32_t stride = deref.op == Op::deref_array ? parent->step() : deref.as<DerefPtrAsArray>().stride();
      addresses_.add(address, deref.src(1), stride != 0 ? stride : parent->size);
    }
    define(deref, pointer);
  }

  static bool is_block(const Type* type) { return has(type->flags, TypeFlags::block); }

  void step_descriptors(Instr& deref, Pointer& pointer) {
    Def* step = b_.i2i(deref.src(1), 32);
    if (const uint32_t count = count_descriptors(deref.type()); count != 1) step = b_.imul(step, b_.imm32(count));
    pointer.element = pointer.element ? b_.iadd(pointer.element, step) : step;
    if (has(deref.flags | deref.src(1)->flags, InstrFlags::non_uniform)) pointer.address.access |= Access::non_uniform;
    pointer.is_descriptor_array = deref.type()->is(TypeKind::array);
    select_buffer(pointer);
    define(deref, pointer);
  }

  void lower_cast(DerefCast& cast, Pointer& pointer) {
    if (!is_lowered(cast.shape))
      fail(ErrorCode::unsupported, "a pointer into ", pointer.mode, " is cast to ", cast.mode(),
           ", which has no format");
    if (pointer.binding && cast.mode() == pointer.mode) {
      const bool was_array = pointer.is_descriptor_array;
      pointer.is_descriptor_array = cast.type()->is(TypeKind::array) && is_block(cast.type()->without_arrays());
      if (was_array) select_buffer(pointer);
    } else {
      Address address = address_of(cast.parent());
      // What a generic pointer is known to point into need not be what it is cast to, if a test guards the cast.
      const Space space = addresses_.start(cast.mode()).space;
      if (pointer.mode == Mode::generic && address.space != space && space != Space::generic)
        address = addresses_.unpack(addresses_.pack(address, Mode::generic), Mode::generic);
      pointer = {addresses_.cast(address, cast.mode()), cast.mode(), pointer.keeps_def};
    }
    if (cast.align() > pointer.address.align) {
      pointer.address.align = std::bit_floor(cast.align());
      pointer.address.align_offset = 0;
    }
    define(cast, pointer);
  }

  // Memory holds a pointer as an integer, or in its format if that is wider than any.
  Def* to_memory(const Def* def, Shape shape) {
    const Address& address = address_of(def);
    const Mode mode = find(def)->mode;
    require_room(mode, shape);
    return shape.components == 1 ? addresses_.to_integer(address, mode, shape.bits) : addresses_.pack(address, mode);
  }

  void require_room(Mode mode, Shape shape) const {
    const Shape packed = packed_shape(mode);
    if (!is_offset_format(lowering_.formats[mode]) && packed.bits * packed.components > shape.bits * shape.components)
      fail(ErrorCode::unsupported, "memory with 32-bit pointers cannot hold one of the format ",
           lowering_.formats[mode]);
  }

  void lower_access(Instr& instr) {
    const Shape shape = instr.src(0)->type()->shape;
    Def* value = instr.num_srcs > 1 ? instr.srcs().back() : nullptr;
    const bool stores_pointer = value && (find(value) || is_lowered(value->shape));
    const bool loads_pointer = is_lowered(instr.shape);
    if (stores_pointer) {
      instr.srcs().back() = value = to_memory(value, shape);
      *instr.find(Index::write_mask) *= bit_mask(shape.components);
    }

    Def* result = nullptr;
    if (find(instr.src(0))) {
      if (shape.is_pointer())
        fail(ErrorCode::unsupported, "lowered memory cannot hold a pointer into ", shape.mode(),
             ", which has no format");
      result = accesses_.emit(instr, address_of(instr.src(0)), value);
    } else if (loads_pointer) {
      result = b_.insert(function_.copy_instr(instr));
      result->shape = shape;
    }
    if (!loads_pointer) return result ? replace(instr, result) : void();
    const Mode mode = instr.mode();
    require_room(mode, shape);
    define_and_remove(instr,
                      shape.components == 1 ? addresses_.from_integer(result, mode) : addresses_.unpack(result, mode));
  }

  void lower_call(Call& call) {
    const Function& callee = *call.callee();
    for (uint32_t i = 0; i < call.num_srcs; ++i) {
      Def*& argument = call.srcs()[i];
      if (lowering_.lowers(callee.params[i].type)) {
        argument = pack(argument);
      } else if (find(argument)) {
        argument = as_deref(call, argument);
      }
    }
    b_.cursor.before = call.next;
    if (lowering_.lowers(callee.return_type)) define_as_packed(call);
  }

  void lower_use(Instr& instr) {
    switch (instr.op) {
      case Op::mov: return define_and_remove(instr, address_of(instr.src(0)));
      case Op::bcsel: return lower_select(instr);
      case Op::deref_buffer_array_length: return replace(instr, array_length(instr));
      case Op::deref_mode_is: return replace(instr, mode_is(instr.as<DerefModeIs>()));
      case Op::ptr_to_int:
      case Op::ptr_equal:
      case Op::ptr_diff: return replace(instr, as_number(compare(instr)));
      default:
        for (Def*& src : instr.srcs()) src = find(src) ? as_deref(instr, src) : src;
    }
  }

  // A def that yields a packed pointer still counts as that pointer, so arithmetic needs a copy of it.
  Def* as_number(Def* def) { return find(def) ? b_.alu(Op::mov, {def}) : def; }

  Def* compare(const Instr& instr) {
    const Address& a = address_of(instr.src(0));
    const Mode mode = find(instr.src(0))->mode;
    if (instr.op == Op::ptr_to_int) return addresses_.to_integer(a, mode, instr.bit_size());
    const Address& b = address_of(instr.src(1));
    return instr.op == Op::ptr_equal ? addresses_.equal(a, b, mode)
                                     : addresses_.difference(a, b, mode, instr.bit_size());
  }

  void lower_select(Instr& select) {
    const Address& first = address_of(select.src(1));
    const Address& second = address_of(select.src(2));
    const Mode mode = first.mode == second.mode ? first.mode : select.mode();
    Def* if_true = addresses_.pack(first, mode);
    Def* if_false = addresses_.pack(second, mode);
    Address address = addresses_.unpack(b_.bcsel(AluSrc::of(select, 0), if_true, if_false), mode);
    address.may_be_null = first.may_be_null || second.may_be_null;
    address.access = (first.access | second.access) & Access::non_uniform;
    define_and_remove(select, address);
  }

  Def* mode_is(const DerefModeIs& test) {
    const Address& address = address_of(test.pointer());
    const Space space = space_of(test.mode(), AddressFormat::global64);
    return address.space == Space::generic ? addresses_.is_in(address, space) : b_.imm_bool(address.space == space);
  }

  Def* array_length(const Instr& instr) {
    const Address& address = address_of(instr.src(0));
    if (!address.size && !address.buffer)
      fail(ErrorCode::unsupported, "the format ", lowering_.formats[address.mode], " has lost the size of the buffer");
    const Access access = address.access & Access::non_uniform;
    Def* size = address.size;
    if (!size)
      size = b_.emit(address.mode == Mode::ubo ? Op::get_ubo_size : Op::get_ssbo_size, 32, {address.buffer}, {},
                     {static_cast<uint32_t>(access)});
    Def* offset = address.is_flat() ? b_.imm32(address.constant) : addresses_.total(address);
    Def* room = b_.usub_sat(size, offset);
    return b_.u2u(b_.udiv(room, b_.imm32(instr.src(0)->type()->step())), instr.bit_size());
  }

  // Cooperative matrices, printf and a few more keep their derefs.
  Def* as_deref(const Instr& user, Def* def) {
    const Pointer& pointer = *find(def);
    if (pointer.keeps_def) return def;
    const Address& address = address_of(def);
    const bool is_printed = user.op == Op::printf && def != user.src(0);
    if (!address.is_flat() || address.space == Space::generic || is_buffer(address.mode)) {
      if (is_printed) return addresses_.to_integer(address, pointer.mode, function_.shader.types.pointer_bits);
      fail(ErrorCode::unsupported, user.op, " needs a pointer into ", pointer.mode, " that leads back to a variable");
    }
    Def* integer = addresses_.to_integer(address, address.mode, function_.shader.types.pointer_bits);
    Def* raw = b_.int_to_ptr(Shape::pointer(address.mode), integer);
    return def->is_deref() ? b_.deref_cast(raw, def->type()) : raw;
  }

  Function& function_;
  const PointerLowering& lowering_;
  bool is_entry_;
  bool progress_ = false;
  Arena scratch_;
  std::span<Pointer*> pointers_;
  Vector<std::pair<Block*, Instr*>> phis_{&scratch_};
  Builder b_;
  AddressBuilder addresses_;
  AccessBuilder accesses_;
};

}  // namespace

bool lower_pointers(Function& function, const PointerLowering& lowering, bool is_entry) {
  return function.has_body() && Lowerer(function, lowering, is_entry).run();
}

}  // namespace spinir::nir
