#pragma once

#include <span>
#include <vector>

#include "backend/print_format.h"
#include "backend/spirv/declarations.h"
#include "backend/spirv/float_modes.h"
#include "backend/spirv/spirv.h"
#include "spinir/nir/views.h"

namespace spinir::backend::spirv {

using nir::Access;
using nir::Def;
using nir::Instr;
using nir::InstrFlags;
using nir::Op;

class Emitter;

/// How an op other than ALU is written. It returns the id of its result, if it has one.
struct Rule {
  using Handler = Id (*)(Emitter&, const Instr&, const Rule&);

  Op op;
  Handler handler;
  spv::Op opcode = spv::Op::Nop;
  /// For emit_plain().
  const char* signature = "";
};

/// Writes an intrinsic whose instruction has the same operands in the same order. The signature has a letter for the
/// result, a colon and a letter for each operand:
///
///   b boolean   f float   u unsigned   i any integer   = of the type that it has, or that the first source has
///   p pointer   h handle  - no result  S the execution scope, which takes no source
Id emit_plain(Emitter& e, const Instr& instr, const Rule& rule);

// A file for each family.
std::span<const Rule> memory_rules();
std::span<const Rule> pointer_rules();
std::span<const Rule> synchronization_rules();
std::span<const Rule> image_rules();
std::span<const Rule> group_rules();
std::span<const Rule> stage_rules();
std::span<const Rule> cooperative_matrix_rules();

/// What is known of a def.
struct Slot {
  Id value = nullptr;
  const Type* pointee = nullptr;  ///< What a cast makes of a pointer that is no deref.
  BaseType wish{};                ///< The type that a user wants.
  bool wish_is_firm = false;      ///< Otherwise any integer will do.
  uint8_t columns = 0;            ///< Of the deref of a matrix: a bit for each that a constant selects.
};

/// NIR's defs have no types. This notes what their users want, so that a value is made in the type that it is used in.
void gather_wishes(const nir::Function& function, std::span<Slot> slots, Arena& arena);

/// One component of a value.
struct Lane {
  bool operator==(const Lane&) const = default;

  Id source;
  unsigned index;
};

struct Lanes {
  std::span<const Lane> all() const { return std::span(items).first(count); }
  void add(Lane lane) { items[count++] = lane; }

  std::array<Lane, nir::kMaxComponents> items;
  unsigned count = 0;
};

/// Where a component comes from, seen through shuffles and the like.
Lane lane_of(Id value, unsigned index);
Trait traits_of(const Instr& instr);

/// NIR stores an aggregate leaf by leaf. This turns the stores that fill one in order into a single store again.
class StoreMerger {
 public:
  explicit StoreMerger(Arena& arena) : runs_(&arena), stores_(&arena) {}

  /// Takes an OpStore without memory operands to all of `deref`.
  void add(Emitter& e, const Def* deref, Id store);
  /// No store is moved past an instruction that could see it.
  void notice(const Instr& instr);
  void forget() {
    runs_.clear();
    stores_.clear();
  }

 private:
  /// The stores so far to the first children of an aggregate. Each run is within a child of the one before.
  struct Run {
    const Def* aggregate;
    size_t first;
  };

  Id merge(Emitter& e, Run run);

  Vector<Run> runs_;
  Vector<Id> stores_;
};

/// The state of writing one module.
class Emitter final : private Declarations::Addresses {
 public:
  Emitter(nir::Shader& source, const Options& settings, Dialect tried, Arena& scratch);

  /// Empty if `needed` has turned out to differ from the dialect that was tried.
  std::vector<uint32_t> run();

  // values.cpp

  Slot& slot(const Def* def) { return slots[def->index]; }
  /// The type that a def has; void for a constant, which takes any.
  BaseType base_of(const Def* def) { return slot(def).value ? slot(def).value->base : BaseType::void_; }
  /// The type for a def that could have any: what its users want.
  BaseType wished_base(const Def* def);
  /// An integer type for a def: the one that it has, or else `otherwise`.
  BaseType integer_base(const Def* def, BaseType otherwise);
  Id value(const Def* def, BaseType base);
  /// In the type that it has.
  Id value(const Def* def);
  Id floating(const Def* def) { return value(def, nir::float_type(def->bit_size())); }
  Id unsigned_integer(const Def* def) { return value(def, nir::integer_type(def->bit_size())); }
  Id integer(const Def* def) { return value(def, integer_base(def, types.any_integer(def->bit_size()))); }
  /// A leaf of any kind, as a value of a type.
  Id value_of_type(const Def* def, Id type);
  /// `base` is for a constant.
  Lane lane(const Def* def, unsigned index, BaseType base);
  /// The first `count` components that a swizzle selects.
  Id swizzled(const Def* def, nir::Swizzle swizzle, unsigned count, BaseType base);
  /// The cheapest way to put components together.
  Id gather(const Lanes& lanes, BaseType base);
  Id extract(Lane lane);
  /// Whether the target has scalars of this type in memory, but no arithmetic, constants or shuffles for them.
  bool only_stores(BaseType base);
  /// Converts the values that the lanes come from, and only then puts the lanes together.
  Id gather_widened(const Lanes& lanes, spv::Op conversion, BaseType base);
  /// To a type of the same size in all.
  Id bitcast(Id value, Id type);
  Id glsl(spv::glsl::Op function, Operands type_and_arguments, Trait traits = Trait::none);

  // pointers.cpp

  /// Derefs of members and elements become one access chain, where they are used.
  Id pointer(const Def* def, Access access = Access::none);
  Id as_pointer(Id pointer, Id type);
  /// An image, sampler or acceleration structure.
  Id handle(const Def* def, bool non_uniform = false);
  /// The type of a phi or select of pointers.
  Id joined_pointer_type(const Def& def, std::span<Def* const> sources);
  /// Requires what it takes for a pointer of this type to be a value like any other.
  void allow_variable_pointer(Id pointer_type);

  // variables.cpp

  Id variable(const nir::Variable& variable);
  /// Requires what an access to a built-in needs, beyond its declaration.
  void access_builtin(nir::Builtin builtin);
  /// The variable behind a load_* intrinsic.
  const nir::Variable& system_variable(nir::Builtin builtin, nir::Shape shape);

  // entry_points.cpp

  /// A vector of constants. Null unless the entry points that have a size agree on it.
  Id workgroup_size();

  // synchronization.cpp

  Id scope(nir::Scope scope);
  /// Appends the mask and its operands. `direction` is Access::visible for a read and Access::available for a write.
  void add_memory_operands(OperandList& operands, const Def* deref, Access access, uint32_t align, nir::Scope scope,
                           Access direction);

  // functions.cpp

  /// The OpFunction. The body is written later.
  Id function_id(nir::Function& callee);
  void emit(const Instr& instr);
  /// Reads what can change, unless the same was read last and forget_reads() has not been called since.
  Id read_once(spv::Op op, Operands operands);
  void forget_reads() { last_read_ = nullptr; }
  bool has_stage(nir::Stage stage) const { return (stages_ >> static_cast<unsigned>(stage) & 1) != 0; }

  /// What a function refers to, for the interfaces of entry points.
  struct FunctionState {
    explicit FunctionState(Arena& arena) : entry_points(&arena), globals(&arena), callees(&arena) {}

    Id id = nullptr;
    const nir::EntryPoint* noted_for = nullptr;
    bool has_modes = false;
    Vector<const nir::EntryPoint*> entry_points;  ///< Those that start at it.
    Vector<const nir::Variable*> globals;
    Vector<nir::Function*> callees;
  };

  nir::Shader& shader;
  const Options& options;
  Arena& arena;
  const FloatModes float_modes{shader};
  const Dialect dialect;
  Dialect needed;
  Writer writer;
  Features features;
  Declarations types;
  PrintBudget print_budget;
  bool uses_streams = false;  ///< Whether a geometry shader has outputs past the first stream.

  // The function being written.
  nir::Function* function = nullptr;
  std::span<Slot> slots;
  std::span<Id> parameters;
  StoreMerger stores{arena};

 private:
  struct VariableState {
    Id id = nullptr;
    const void* noted_for = nullptr;  ///< The function or entry point whose list has it last.
  };

  Id address_of(const nir::Variable& addressed) override;
  Id access_chain(const Def* root, Trait traits);
  Id declare_variable(const nir::Variable& variable);
  void emit_function(nir::Function& emitted);
  void set_location(const Instr& instr);
  void require_stage(const nir::EntryPoint& entry);
  Id common_workgroup_size();
  void add_static_uses(const nir::EntryPoint& entry);
  void keep_interfaces();
  void append_interface(const nir::EntryPoint& entry, Vector<Operand>& operands);
  void emit_entry_point(const nir::EntryPoint& entry);
  void emit_mode(const nir::EntryPoint& entry, const nir::ModeSetting& setting, Section& section);
  void emit_memory_model();

  uint32_t stages_ = 0;
  Vector<const Def*> path_;  ///< Room for pointer().
  Vector<Operand> chain_;
  /// Reads of the inputs whose static use has an effect, for those that nothing else turns out to read.
  Vector<Id> static_uses_;
  Vector<VariableState> variables_;
  Vector<FunctionState> functions_;
  Vector<nir::Function*> pending_functions_;
  std::span<Id> files_;
  std::optional<Id> workgroup_size_;
  std::array<const nir::Variable*, nir::kNumBuiltins> system_variables_{};
  Id last_read_ = nullptr;
};

Id emit_alu(Emitter& e, const Instr& alu);
Id emit_system_value(Emitter& e, const Instr& instr);
/// Writes the blocks of the current function, whose first label and variables are in place.
void emit_body(Emitter& e, Id first_label);
/// The image of a handle, which may be a sampled image.
Id image_of(Emitter& e, Id handle);
/// Rewrites the ops that Vulkan has no instruction for, and the control flow that it cannot express.
void legalize(nir::Shader& shader, const Target& target);

}  // namespace spinir::backend::spirv
