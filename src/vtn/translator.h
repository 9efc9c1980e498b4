#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>

#include "spinir/util/dominator_tree.h"
#include "vtn/value.h"
#include "vtn/vtn.h"

namespace spinir::nir {
class SsaBuilder;
}

namespace spinir::vtn {

// Dispatch is generated from the sources that meson.build lists. To translate an instruction, define one of these at
// the start of a line, in this namespace:
//
//   void handle(Translator& t, spv::VectorShuffle op)
//   void handle(Translator& t, spv::glsl::Sqrt op)
//   void handle(Translator& t, OneOf<spv::ImageRead, spv::ImageSparseRead> op)
//   void handle(Translator& t, spv::opencl::Any op)    for the rest of an extended set
//
// The word count has been checked. The handler checks everything else with require(), emits with `t.b`, whose float
// flags and rounding already follow the result's decorations, and calls t.define(). The handler of an instruction that
// ends the invocation, and so its block, emits no jump. Arithmetic, conversions and composite instructions on
// cooperative matrices are handled with those on other types, and OpKill and OpTerminateInvocation with control flow.

/// Any of several opcodes, read through the view of the first. opcode(), or number() in an extended set, tells which.
template <class First, class... Others>
struct OneOf : First {};

/// What is known of an id that has been looked at.
struct Slot {
  enum Kind : uint8_t {
    result,
    type,
    constant,
    variable,
    function,
    set,
    label,
    phi,
    local_pointer,
    texel_pointer,
    matrix_element
  };
  /// Of a constant, for the rules on initializers. Each includes the one before.
  enum Content : uint8_t { all_undefined, undefined_or_zero, anything };
  static constexpr uint32_t kNowhere = 0;

  Value value;                ///< For a constant or variable, its form in the function that used it last.
  void* object = nullptr;     ///< What the kind names.
  uint32_t block = kNowhere;  ///< Where `value` is defined. Blocks are numbered on from one function to the next.
  Kind kind = result;
  Content content = anything;
  uint64_t bits = 0;  ///< Of a scalar constant that has no object.
};

/// The state of one translation. Types, constants, variables and functions are built when they are first asked for.
/// It lives in the scratch arena, so no destructor runs.
class Translator {
 public:
  Translator(const spv::Module& source, const Options& settings, Arena& arena, nir::Shader& target);

  // Operands. Each of these throws unless the id is of the kind that it names and its definition dominates the use.

  const Type* type(Id id) { return declared(id, Slot::type).value.type; }

  const Value& value(Id id) {
    const Slot* known = slot(id);
    if (known && (known->block == block || known->block == entry_block)) [[likely]]
      return known->value;
    return distant_value(id);
  }

  /// A value whose type equals `expected`, apart from layout and names.
  const Value& value(Id id, const Type* expected) {
    const Value& found = value(id);
    require_same_type(found.type, expected);
    return found;
  }

  /// Scalars or vectors. Floats are IEEE ones.
  const Value& integer(Id id) {
    return checked(id, "an integer", [](const Type* t) { return t->is_scalar_or_vector() && is_integer(t->base); });
  }
  const Value& floating(Id id) {
    return checked(id, "a float", [](const Type* t) { return t->is_scalar_or_vector() && is_float(t->base); });
  }
  const Value& boolean(Id id) {
    return checked(id, "a boolean", [](const Type* t) { return t->base == BaseType::bool_; });
  }
  const Value& scalar_or_vector(Id id) {
    return checked(id, "a scalar or vector", [](const Type* t) { return t->is_scalar_or_vector(); });
  }
  const Value& vector(Id id) { return of_kind(id, TypeKind::vector); }
  const Value& pointer(Id id) { return of_kind(id, TypeKind::pointer); }
  const Value& of_kind(Id id, TypeKind kind) {
    const Value& found = value(id);
    require(found.type->is(kind), "%", id, " must be of kind ", kind, ", but its type is ", found.type);
    return found;
  }
  /// An integer scalar of any size.
  Def* int_scalar(Id id) {
    return checked(id, "an integer scalar",
                   [](const Type* t) { return t->is(TypeKind::scalar) && is_integer(t->base); })
        .def;
  }
  /// The same, zero-extended or truncated to 32 bits.
  Def* uint32(Id id) { return b.u2u(int_scalar(id), 32); }
  Def* condition(Id id) { return value(id, nir::scalar_type(BaseType::bool_)).def; }

  /// A pointer as a deref. An untyped one is taken to point to `if_untyped`, and refused if that is null.
  Def* deref(const Value& pointer, const Type* if_untyped = nullptr) {
    return pointer.type->element ? pointer.def : untyped_deref(pointer, if_untyped);
  }
  /// Null if the id is something else.
  const TexelPointer* texel_pointer(Id id) { return special_pointer<TexelPointer>(id, Slot::texel_pointer); }
  const MatrixElement* matrix_element(Id id) { return special_pointer<MatrixElement>(id, Slot::matrix_element); }

  /// A constant of any type, open or not. A global variable gives its address.
  const Constant* constant(Id id);
  /// The bits of a scalar constant that is not open; empty for any other id.
  std::optional<uint64_t> try_literal(Id id);
  /// The value of an integer constant that is not open.
  uint32_t literal(Id id);
  nir::Scope scope(Id id);
  /// Reads one set of memory operands, if any is left.
  MemoryOperands memory_operands(spv::Operands& operands, const Value& pointer) {
    MemoryOperands result{pointer.access};
    if (has(pointer.def->flags, InstrFlags::non_uniform)) result.access |= Access::non_uniform;
    if (!operands.empty()) read_memory_operands(operands, result);
    return result;
  }

  /// A global variable.
  nir::Variable* variable(Id id) { return static_cast<nir::Variable*>(declared(id, Slot::variable).object); }
  /// A function that the current one calls. Its body is translated later.
  nir::Function* callee(Id id);
  /// The one function of this name that a library must supply. The types are leaves, or void for `returns`.
  nir::Function* import_function(std::string_view name, std::span<const Type* const> params, const Type* returns);

  // Results.

  /// Checks a leaf's shape against its type, and casts a pointer or handle that is not yet a deref of its type.
  void define(Id id, const Value& result) {
    Slot& defined = add_slot(id, Slot::result);
    defined.value = result;
    defined.block = block;
    if (result.type->is_leaf() && !is_exact(result)) adjust_leaf(defined.value);
  }
  void define(Id id, const Type* result_type, Def* def) { define(id, Value(result_type, def)); }
  /// For a result that is a leaf or is stored.
  void define(spv::Instruction op, Def* def);
  /// For a result that is a small aggregate, such as a matrix. Checks the count and the shapes.
  void define(spv::Instruction op, std::span<Def* const> leaves);
  void define(Id id, const TexelPointer& texel) { define_special(id, Slot::texel_pointer, texel); }
  void define(Id id, const MatrixElement& element) { define_special(id, Slot::matrix_element, element); }

  // Memory.

  /// A member, or an element at a constant index.
  Def* deref_child(Def* parent, uint32_t index);
  /// The deref of a new local variable.
  Def* temporary(const Type* temporary_type);
  Value load(Def* from, const Type* as_type, const MemoryOperands& how = {});
  void store(Def* to, const Value& stored, const MemoryOperands& how = {});
  /// Loads and stores through a pointer operand, which may be a local that is kept in SSA form.
  Value load(Id pointer_id, const Type* as_type, spv::Operands operands = {});
  void store(Id pointer_id, const Value& stored, spv::Operands operands = {});

  // The module.

  bool is_kernel() const { return shader.environment == nir::Environment::opencl; }
  /// Whether an entry point of this stage is being translated.
  bool has_stage(nir::Stage stage) const { return (stages >> static_cast<unsigned>(stage) & 1) != 0; }
  bool has_workaround(Workaround which) const { return has(workarounds, which); }
  /// Throws unless the driver has enabled one of the capabilities.
  void require_enabled(std::span<const spv::Capability> any_of);
  void require_same_type(const Type* found, const Type* expected) {
    if (found != expected) [[unlikely]]
      require_same_shape(found, expected);
  }

  template <class... Parts>
  void warn(const Parts&... parts) {
    if (options.log.write) log(LogLevel::warning, concat(parts...));
  }
  void log(LogLevel level, std::string_view message) const;

  // What follows is for the core of vtn. Handlers have no need of it.

  Slot* slot(Id id) const { return id < slots_.size() ? slots_[id] : nullptr; }
  /// The id must be one that the module defines.
  Slot& add_slot(Id id, Slot::Kind kind) {
    Slot& added = *(slots_[id] = scratch.make<Slot>());
    added.kind = kind;
    return added;
  }
  /// Builds what a module-scope instruction declares, if that has not happened yet.
  Slot& declared(Id id) { return slot(id) ? *slot(id) : declare(id); }
  Slot& declared(Id id, Slot::Kind kind) {
    Slot& found = declared(id);
    if (found.kind != kind) [[unlikely]]
      refuse_kind(id, kind);
    return found;
  }
  /// The bits that the options give a specialisation constant.
  std::optional<uint64_t> specialization(uint32_t spec_id) const;

  struct Call {
    nir::Function* caller;
    nir::Function* callee;
    spv::Instruction site;
  };

  const spv::Module& module;
  const Options& options;
  Arena& scratch;
  nir::Shader& shader;
  nir::TypeTable& types;
  nir::Builder b;
  /// The instruction that an error is about.
  spv::Instruction current;
  Workaround workarounds = Workaround::none;
  uint32_t stages = 0;
  spv::CapabilitySet implied_capabilities;  ///< By those declared; kept only if the driver limits them.

  /// The freedoms and rounding of float ops of 16, 32 and 64 bits.
  struct FloatMode {
    bool operator==(const FloatMode&) const = default;
    InstrFlags flags = InstrFlags::none;
    nir::Rounding rounding = nir::Rounding::none;
  };
  std::array<FloatMode, 3> float_modes{};
  bool has_mixed_float_modes = false;
  /// Whether the result being translated says itself which freedoms it has.
  bool explicit_fast_math = false;
  /// Whether it is decorated SaturatedConversion.
  bool saturates = false;
  /// Whether the module has a Workgroup variable that is a block, once that has been asked.
  std::optional<bool> has_shared_blocks;

  // The function being translated.
  uint32_t entry_block = 1;
  uint32_t block = 1;
  const DominatorTree* dominators = nullptr;  ///< Over its blocks, counted from `entry_block`.
  nir::SsaBuilder* ssa = nullptr;
  std::array<Def*, kMaxLeaves> small_indices{};

  Vector<const spv::EntryPointInfo*> chosen_entry_points{&scratch};  ///< In the order of the shader's.
  Vector<std::pair<spv::Function, nir::Function*>> pending_functions;
  Vector<Call> calls;
  std::pmr::unordered_map<Id, uint32_t> files;  ///< The Location::file of each OpString.
  uint32_t num_node_outputs = 0;
  // What the NV extensions name without an id, once it has been looked for.
  std::pmr::unordered_map<uint64_t, Id> located{&scratch};  ///< Variables by storage class and location.
  nir::Variable* primitive_indices = nullptr;

 private:
  static bool is_exact(const Value& leaf) {
    const Shape shape = leaf.type->shape;
    return leaf.def->shape == shape &&
           (!shape.is_pointer() ||
            (leaf.def->is_deref() && leaf.def->type() == leaf.type->element && !leaf.type->is_handle()));
  }

  template <class Predicate>
  const Value& checked(Id id, const char* wanted, Predicate fits) {
    const Value& found = value(id);
    require(fits(found.type), "%", id, " must be ", wanted, ", but its type is ", found.type);
    return found;
  }

  // These pointers are no values, so their block is kept with them instead of in the slot.
  template <class Pointer>
  void define_special(Id id, Slot::Kind kind, const Pointer& special) {
    add_slot(id, kind).object = scratch.make<std::pair<Pointer, uint32_t>>(special, block);
  }
  template <class Pointer>
  const Pointer* special_pointer(Id id, Slot::Kind kind) {
    const Slot* found = slot(id);
    if (!found || found->kind != kind) return nullptr;
    const auto& [special, home] = *static_cast<std::pair<Pointer, uint32_t>*>(found->object);
    require_dominance(id, home);
    return &special;
  }

  void require_same_shape(const Type* found, const Type* expected);
  Def* untyped_deref(const Value& pointer, const Type* pointee);
  void read_memory_operands(spv::Operands& operands, MemoryOperands& result);
  void require_dominance(Id id, uint32_t home) const;
  Slot& declare(Id id);
  [[noreturn]] static void refuse_kind(Id id, Slot::Kind wanted);
  const Value& distant_value(Id id);
  void adjust_leaf(Value& leaf);
  void declare_in_order(spv::Instruction stop);

  std::span<Slot*> slots_;
  std::pmr::unordered_map<uint32_t, uint64_t> specialization_;
  std::pmr::unordered_map<std::string_view, nir::Function*> imports_;
  uint32_t declaration_depth_ = 0;
  spv::Instruction declared_up_to_;
};

/// Refuses something that is valid SPIR-V but that vtn cannot translate.
template <class... Parts>
[[noreturn]] void unsupported(const Parts&... parts) {
  fail(ErrorCode::unsupported, parts..., " is not supported");
}

}  // namespace spinir::vtn
