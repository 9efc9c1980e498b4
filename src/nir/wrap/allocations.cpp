#include <algorithm>
#include <charconv>

#include "nir/node_map.h"
#include "nir/wrap/buffers.h"
#include "nir/wrap/passes.h"
#include "spinir/nir/rewrite.h"
#include "spinir/util/error.h"

namespace spinir::nir::wrap {
namespace {

constexpr std::string_view kDimensionQuery = "rsAllocationGetDim";
constexpr std::string_view kElementRead = "rsGetElementAt";

/// Without the mangling of an overloaded function.
std::string_view plain_name(std::string_view name) {
  if (!name.starts_with("_Z")) return name;
  size_t length = 0;
  const char* start = std::from_chars(name.data() + 2, name.data() + name.size(), length).ptr;
  return name.substr(start - name.data(), length);
}

/// The axis that a function asks the size along.
std::optional<unsigned> queried_axis(std::string_view name) {
  if (!name.starts_with(kDimensionQuery) || name.size() != kDimensionQuery.size() + 1) return std::nullopt;
  return name.back() >= 'X' && name.back() <= 'Z' ? std::optional<unsigned>(name.back() - 'X') : std::nullopt;
}

void check_accessor(const Function& accessor) {
  const std::string_view name = plain_name(accessor.name);
  const std::span<const Param> params = accessor.params;
  const auto is_number = [](const Type* type) { return type->is(TypeKind::scalar) && is_integer(type->base); };
  if (queried_axis(name)) {
    require(params.size() == 1 && is_number(accessor.return_type), name, " takes an allocation and returns an integer");
  } else if (name.starts_with(kElementRead)) {
    require(params.size() >= 2 && params.size() <= 4 && accessor.return_type->is_scalar_or_vector() &&
                std::ranges::all_of(params.subspan(1), is_number, &Param::type),
            name, " takes an allocation and one to three coordinates, and returns a scalar or a vector");
  } else {
    fail(ErrorCode::not_found, "nothing defines the function '", accessor.name, "'");
  }
}

/// Finds the global that a value came from. Compilers pass an allocation around as a struct, an integer or bytes, by
/// value or by address, so only the origin is followed and not the form.
class Origins {
 public:
  Origins(const Function& function, Arena& scratch)
      : roots_(find_roots(function, scratch)),
        of_def_(scratch.array<Origin>(function.num_instrs)),
        in_local_(scratch.array<Origin>(function.shader.num_variables)) {
    // Each round follows a value around one more loop.
    constexpr unsigned kMaxRounds = 16;
    for (unsigned round = 0; std::exchange(changed_, false); ++round) {
      if (round == kMaxRounds) fail(ErrorCode::limit, "values go around too many loops to find their allocations");
      for (const Block& block : function.blocks()) {
        for (const Instr& instr : block.instrs()) follow(instr);
      }
    }
  }

  /// Null if there is none, or several.
  Variable* of(const Def* def) const { return of_def_[def->index].is_mixed ? nullptr : of_def_[def->index].global; }

 private:
  struct Origin {
    Variable* global = nullptr;
    bool is_mixed = false;
  };

  void merge(Origin& into, const Origin& from) {
    if (into.is_mixed || !from.global || (into.global == from.global && !from.is_mixed)) return;
    into = {from.global, from.is_mixed || into.global != nullptr};
    changed_ = true;
  }

  void follow(const Instr& instr) {
    Origin& own = of_def_[instr.index];
    const auto source = [&](unsigned i) { return of_def_[instr.src(i)->index]; };
    if (const auto* deref = instr.try_as<DerefVar>()) {
      Variable* variable = deref->variable();
      merge(own, variable->mode == Mode::function_temp ? in_local_[variable->index] : Origin{variable});
    } else if (instr.op == Op::store_deref || instr.op == Op::copy_deref || instr.op == Op::memcpy_deref) {
      if (const Variable* dest = roots_[instr.src(0)->index]) merge(in_local_[dest->index], source(1));
    } else if (instr.op == Op::phi || instr.op == Op::bcsel) {
      for (unsigned i = instr.op == Op::bcsel ? 1 : 0; i < instr.num_srcs; ++i) merge(own, source(i));
    } else if (instr.is_deref() || instr.op == Op::load_deref || instr.op == Op::mov || instr.op == Op::ptr_to_int ||
               instr.op == Op::int_to_ptr) {
      merge(own, source(0));
    }
  }

  std::span<Variable*> roots_;
  std::span<Origin> of_def_;
  std::span<Origin> in_local_;
  bool changed_ = true;
};

class Allocations {
 public:
  Allocations(Shader& shader, Context& context)
      : shader_(shader), context_(context), ids_(scratch_.array<std::optional<uint32_t>>(shader.num_variables)) {}

  bool lower() {
    std::pmr::unordered_map<const Instr*, Variable*> subjects(&scratch_);
    for (const Function* function : shader_.functions) find_subjects(*function, subjects);
    for (const Variable* variable : shader_.variables) {
      if (!is_used(variable)) continue;
      ids_[variable->index] = context_.allocations.size();
      context_.allocations.push_back({std::string(variable->name)});
    }
    buffers_.resize(context_.allocations.size());
    for (Function* function : shader_.functions) {
      const std::span<Variable*> roots = find_roots(*function, scratch_);
      rewrite(*function, [&](Builder& b, Instr& instr) -> Def* {
        const auto found = subjects.find(&instr);
        if (found == subjects.end()) return drop_read(b, instr, roots);
        return lower_call(b, instr.as<Call>(), id_of(found->second));
      });
    }
    remove_dead_derefs(shader_);
    for_each_instr(shader_, [&](const Instr& instr) {
      const Variable* variable = instr.op == Op::deref_var ? instr.as<DerefVar>().variable() : nullptr;
      if (is_allocation(variable))
        fail(ErrorCode::unsupported, "the allocation '", variable->name, "' is written, or its address is taken");
    });
    const bool had_imports =
        std::erase_if(shader_.functions, [](const Function* one) { return !one->has_body(); }) != 0;
    return shader_.remove_variables([&](const Variable* variable) { return is_allocation(variable); }) || had_imports;
  }

 private:
  bool is_used(const Variable* variable) const { return variable->index < ids_.size() && ids_[variable->index]; }
  uint32_t id_of(const Variable* variable) const { return ids_[variable->index].value_or(0); }
  bool is_allocation(const Variable* variable) const {
    return variable && variable->mode != Mode::function_temp &&
           (is_used(variable) || variable->type->name.ends_with("rs_allocation"));
  }

  void find_subjects(const Function& function, std::pmr::unordered_map<const Instr*, Variable*>& subjects) {
    std::optional<Origins> origins;
    for (const Block& block : function.blocks()) {
      for (const Instr& instr : block.instrs()) {
        const Function* callee = callee_of(instr);
        if (!callee || callee->has_body()) continue;
        check_accessor(*callee);
        if (!origins) origins.emplace(function, scratch_);
        Variable* subject = subjects[&instr] = origins->of(instr.src(0));
        if (!subject || subject->mode == Mode::ssbo || subject->type->is(TypeKind::array))
          fail(ErrorCode::unsupported, "a call of ", plain_name(callee->name), " does not name one global allocation");
        ids_[subject->index] = 0;
      }
    }
  }

  /// Nothing is left that looks at the copies of an allocation.
  Def* drop_read(Builder& b, const Instr& instr, std::span<Variable*> roots) const {
    // These sources are derefs, so the rewrite has not replaced them.
    const auto reads_allocation = [&](unsigned i) { return is_allocation(roots[instr.src(i)->index]); };
    if (instr.op == Op::load_deref && reads_allocation(0)) return b.undef(instr.shape);
    const bool is_copy = instr.op == Op::copy_deref || instr.op == Op::memcpy_deref;
    return is_copy && reads_allocation(1) ? removed(b) : nullptr;
  }

  Def* load_size(Builder& b, uint32_t id, unsigned axis) {
    if (!metadata_) {
      const Type* word = scalar_type(BaseType::uint32);
      const std::array<Member, 4> fields = {
          {{word, {0}, "element_size"}, {word, {4}, "x_size"}, {word, {8}, "y_size"}, {word, {12}, "z_size"}}};
      const Type* record =
          shader_.types.intern({.kind = TypeKind::struct_, .flags = TypeFlags::explicit_layout, .members = fields});
      metadata_ =
          add_array_buffer(shader_, {"allocations", record, sizeof(Metadata)}, 0, kMetadataBinding, Access::readonly);
    }
    return b.load(b.deref_struct(element_at(b, metadata_, b.imm32(id)), 1 + axis));
  }

  Variable* buffer_of(uint32_t id, const Type* type) {
    Allocation& allocation = context_.allocations[id];
    const Element element = storage_.element(allocation.name, type);
    const Type* earlier = allocation.element.value_or(element).type;
    require(earlier == element.type, "the allocation '", allocation.name, "' is read as ", earlier, " and as ", type);
    allocation.element = element;
    if (!buffers_[id]) buffers_[id] = add_array_buffer(shader_, element, kAllocationSet, id, Access::readonly);
    return buffers_[id];
  }

  Def* lower_call(Builder& b, const Call& call, uint32_t id) {
    if (const std::optional<unsigned> axis = queried_axis(plain_name(call.callee()->name)))
      return b.u2u(load_size(b, id, *axis), call.bit_size());
    std::array<AluSrc, 3> sizes;
    std::array<AluSrc, 3> position;
    for (unsigned i = 0; i < 3; ++i) {
      Def* one = b.imm32(1);
      Def* size = b.umax(load_size(b, id, i), one);
      Def* wanted = i + 1 < call.num_srcs ? b.u2u(call.src(i + 1), 32) : b.imm32(0);
      sizes[i] = size;
      // A read past an edge gets the element at that edge. Just below zero counts as negative.
      Def* not_negative = b.imax(wanted, b.imm32(0));
      position[i] = b.umin(not_negative, b.isub(size, one));
    }
    Def* clamped = b.vec(position);
    Def* index = linear_index(b, clamped, b.vec(sizes));
    const Type* type = call.callee()->return_type;
    return load_stored(b, element_at(b, buffer_of(id, type), index), type);
  }

  Shader& shader_;
  Context& context_;
  Arena scratch_{shader_.memory()};
  Storage storage_{shader_, scratch_};
  std::span<std::optional<uint32_t>> ids_;  ///< By variable.
  Vector<Variable*> buffers_{&scratch_};    ///< By id.
  Variable* metadata_ = nullptr;
};

}  // namespace

bool lower_allocations(Shader& shader, Context& context) { return Allocations(shader, context).lower(); }

}  // namespace spinir::nir::wrap
