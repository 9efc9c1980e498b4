#include "vtn/translator.h"

#include <algorithm>

#include "mapping/mapping.h"
#include "vtn/declarations.h"

namespace spinir::vtn {
namespace {

// How many declarations may wait on one another before the rest is declared in module order, which needs no stack.
constexpr uint32_t kDeepestDeclaration = 48;

/// Emits into the first block, which dominates every use, for as long as it lives.
class AtFunctionTop {
 public:
  explicit AtFunctionTop(nir::Builder& b)
      : b_(b), saved_(std::exchange(b.cursor, nir::Cursor::end_of(*b.function().first_block))) {}
  AtFunctionTop(const AtFunctionTop&) = delete;
  AtFunctionTop& operator=(const AtFunctionTop&) = delete;
  ~AtFunctionTop() { b_.cursor = saved_; }

 private:
  nir::Builder& b_;
  nir::Cursor saved_;
};

[[gnu::noinline]] void declare_variable(Translator& t, spv::Instruction op, Slot& slot) {
  const VariableOperands operands(t, op);
  require(operands.pointer->mode != Mode::function_temp, "a Function variable must be inside a function");
  slot.value.type = operands.pointer;
  slot.object = make_variable(t, operands);
  slot.kind = Slot::variable;
}

[[gnu::noinline]] void declare_sampler(Translator& t, spv::ConstantSampler op, Slot& slot) {
  nir::Variable* sampler = make_inline_sampler(t, op);
  slot.value.type = sampler->type;
  slot.object = sampler;
  slot.kind = Slot::variable;
}

// Returns false if the instruction declares nothing that vtn keeps.
[[gnu::always_inline]] inline bool fill_slot(Translator& t, spv::Instruction op, Slot& slot) {
  if (op.info().result_word == 1 && (slot.value.type = make_type(t, op))) {
    slot.kind = Slot::type;
  } else if (is_variable(op)) {
    declare_variable(t, op, slot);
  } else if (op.is<spv::ConstantSampler>()) {
    declare_sampler(t, op.as<spv::ConstantSampler>(), slot);
  } else {
    slot.kind = Slot::constant;
    return make_constant(t, op, slot);
  }
  return true;
}

}  // namespace

Translator::Translator(const spv::Module& source, const Options& settings, Arena& arena, nir::Shader& target)
    : module(source),
      options(settings),
      scratch(arena),
      shader(target),
      types(target.types),
      pending_functions(&arena),
      calls(&arena),
      files(&arena),
      slots_(arena.array<Slot*>(source.bound())),
      specialization_(&arena),
      imports_(&arena),
      declared_up_to_(source.declarations().first) {
  shader.variables.reserve(8);
  for (const auto& [id, bits] : options.specialization) specialization_.emplace(id, bits);
}

std::optional<uint64_t> Translator::specialization(uint32_t spec_id) const {
  const auto found = specialization_.find(spec_id);
  return found == specialization_.end() ? std::nullopt : std::optional(found->second);
}

[[gnu::noinline]] Slot& Translator::declare(Id id) {
  const spv::Instruction op = module.definition(id);
  // Besides being the rule, this keeps declarations from forming a cycle.
  const bool is_early = declaration_depth_ != 0 ? op.data >= current.data : op.data >= module.declarations().stop.data;
  require(!is_early, "%", id, " is used before its definition, or outside its function");
  if (declaration_depth_ == kDeepestDeclaration) [[unlikely]]
    declare_in_order(op);

  const spv::Instruction user = std::exchange(current, op);
  Slot* made = scratch.make<Slot>();
  ++declaration_depth_;
  const bool is_known = fill_slot(*this, op, *made);
  --declaration_depth_;
  current = user;
  require(is_known, "%", id, " is an ", op.opcode(), ", which cannot be used here");
  return *(slots_[id] = made);
}

[[gnu::noinline]] void Translator::declare_in_order(spv::Instruction stop) {
  const spv::Instruction user = current;
  const uint32_t depth = std::exchange(declaration_depth_, 1);
  while (declared_up_to_.data < stop.data) {
    current = std::exchange(declared_up_to_, declared_up_to_.next());
    const Id id = current.result_id();
    // A variable without an initializer ends every chain, and declaring it would add it to the shader.
    const bool is_bare_variable = is_variable(current) && VariableOperands(*this, current).initializer == 0;
    if (id == 0 || slot(id) || is_bare_variable) continue;
    if (Slot made; fill_slot(*this, current, made)) slots_[id] = scratch.make<Slot>(made);
  }
  declaration_depth_ = depth;
  current = user;
}

void Translator::refuse_kind(Id id, Slot::Kind wanted) {
  fail(ErrorCode::invalid, "%", id, " is not ",
       wanted == Slot::type       ? "a type"
       : wanted == Slot::constant ? "a constant"
                                  : "a global variable");
}

void Translator::require_dominance(Id id, uint32_t home) const {
  require(home >= entry_block && dominators->dominates(home - entry_block, block - entry_block), "the definition of %",
          id, " does not dominate this use");
}

const Value& Translator::distant_value(Id id) {
  Slot& found = declared(id);
  if (found.block >= entry_block) {
    require_dominance(id, found.block);
    return found.value;
  }
  require(found.kind != Slot::result, "%", id, " belongs to another function");
  require(found.kind == Slot::constant || found.kind == Slot::variable, "%", id,
          " is not a value that can be used here");

  const AtFunctionTop top(b);
  if (found.kind == Slot::variable) {
    auto* global = static_cast<nir::Variable*>(found.object);
    found.value = {found.value.type, b.deref_var(global), global->decorations.access};
  } else {
    found.value = constant_value(*this, found);
    if (found.value.type->shape.is_pointer()) adjust_leaf(found.value);
  }
  found.block = entry_block;
  return found.value;
}

Def* Translator::deref_child(Def* parent, uint32_t index) {
  if (parent->type()->is(TypeKind::struct_) || index >= small_indices.size()) return b.deref_child(parent, index);
  if (!small_indices[index]) {
    const AtFunctionTop top(b);
    small_indices[index] = b.imm32(index);
  }
  return b.deref_array(parent, small_indices[index]);
}

Def* Translator::untyped_deref(const Value& pointer, const Type* pointee) {
  require(pointee != nullptr, "the pointer must be typed");
  pointee = type_in_mode(*this, pointee, pointer.def->mode());
  if (pointer.def->is_deref() && pointer.def->type() == pointee) return pointer.def;
  Def* cast = b.deref_cast(pointer.def, pointee);
  cast->flags = pointer.def->flags & InstrFlags::non_uniform;
  return cast;
}

nir::Scope Translator::scope(Id id) {
  const uint32_t number = literal(id);
  const auto found = mapping::to_scope(spv::Scope{number});
  require(found.has_value(), number, " is not a scope");
  return *found;
}

nir::Function* Translator::callee(Id id) {
  nir::Function* function = add_function(*this, id);
  calls.push_back({&b.function(), function, current});
  return function;
}

nir::Function* Translator::import_function(std::string_view name, std::span<const Type* const> params,
                                           const Type* returns) {
  if (const auto known = imports_.find(name); known != imports_.end()) {
    const nir::Function& function = *known->second;
    const auto same_shape = [](const Type* type, const nir::Param& param) { return type->shape == param.type->shape; };
    require(returns->shape == function.return_type->shape && std::ranges::equal(params, function.params, same_shape),
            "the operands do not fit the built-in function ", name);
    return known->second;
  }
  const std::span<nir::Param> declared_params = scratch.array<nir::Param>(params.size());
  for (size_t i = 0; i < params.size(); ++i) declared_params[i].type = params[i];
  nir::Function* function = shader.add_function(name, declared_params, returns);
  function->linkage = nir::Linkage::import_;
  imports_.emplace(function->name, function);
  return function;
}

void Translator::adjust_leaf(Value& leaf) {
  const Type* pointee = leaf.type->is_handle() ? leaf.type : leaf.type->element;
  const bool fits =
      leaf.type->is(TypeKind::pointer) ? leaf.def->shape.is_pointer() : leaf.def->shape == leaf.type->shape;
  require(fits, "the result type is ", leaf.type, ", but the operands give a value of shape ", leaf.def->shape);
  if (!pointee || (leaf.def->is_deref() && types.same_shape(leaf.def->type(), pointee))) return;
  const InstrFlags non_uniform = leaf.def->flags & InstrFlags::non_uniform;
  leaf.def = b.deref_cast(leaf.def, pointee);
  leaf.def->flags = non_uniform;
}

void Translator::define(spv::Instruction op, Def* def) {
  const Type* result_type = type(op.result_type_id());
  if (!result_type->is_leaf()) [[unlikely]] {
    require(is_stored(result_type) && def->is_deref() && types.same_shape(def->type(), result_type),
            "the result type cannot be ", result_type);
  }
  define(op.result_id(), result_type, def);
}

void Translator::define(spv::Instruction op, std::span<Def* const> leaves) {
  const Type* result_type = type(op.result_type_id());
  require(!is_stored(result_type) && result_type->leaves == leaves.size(), "the result type cannot be ", result_type);
  auto next = leaves.begin();
  define(op.result_id(), make_leaves(*this, result_type, [&](const Type* leaf) { return exact_leaf(*next++, leaf); }));
}

void Translator::require_same_shape(const Type* found, const Type* expected) {
  require(types.same_shape(found, expected), "a value of type ", found, " stands where ", expected, " is needed");
}

void Translator::log(LogLevel level, std::string_view message) const {
  if (options.log.write) options.log.write(options.log.user, level, current ? module.offset_of(current) : 0, message);
}

}  // namespace spinir::vtn
