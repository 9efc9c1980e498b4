#include <algorithm>

#include "nir/wrap/buffers.h"
#include "nir/wrap/passes.h"
#include "spinir/nir/rewrite.h"
#include "spinir/util/error.h"

namespace spinir::nir::wrap {
namespace {

constexpr uint64_t kMaxBlockSize = 1U << 27;  // The least maxStorageBufferRange of Vulkan.

/// A Private variable is an invocation's own, unless the host is meant to set it.
bool is_merged(const Variable* variable) {
  return variable->mode == Mode::global ||
         (variable->mode == Mode::shader_temp && variable->linkage != Linkage::internal);
}

void lay_out(std::span<Variable* const> variables, Storage& storage, Context& context) {
  for (const Variable* variable : variables) {
    require(variable->linkage != Linkage::import_, "nothing defines the variable '", variable->name, "'");
    const Type* type = variable->type;
    std::vector<uint8_t>& bytes = context.initial_globals;
    const uint64_t offset = align_up(bytes.size(), type->align);
    if (offset + type->size > kMaxBlockSize)
      fail(ErrorCode::limit, "the globals take more bytes than the limit of ", kMaxBlockSize);
    context.globals.push_back({std::string(variable->name), storage.map(type), static_cast<uint32_t>(offset),
                               variable->linkage != Linkage::internal});
    bytes.resize(offset + type->size);
    if (variable->initializer) write_constant(std::span(bytes).subspan(offset), type, *variable->initializer);
  }
}

bool is_plain_use(const Instr& user, unsigned src) {
  if (user.op == Op::copy_deref) return true;
  return src == 0 &&
         (user.op == Op::deref_array || user.op == Op::deref_struct || user.op == Op::load_deref ||
          user.op == Op::store_deref || (user.op >= Op::deref_atomic_load && user.op <= Op::deref_atomic_swap));
}

bool has_untyped_access(const Function& function, Arena& scratch) {
  const std::span<Variable*> roots = find_roots(function, scratch);
  for (const Block& block : function.blocks()) {
    for (const Instr& instr : block.instrs()) {
      if (instr.shape == Shape::pointer(Mode::global) && !instr.is_deref()) return true;
      for (unsigned i = 0; i < instr.num_srcs; ++i) {
        const Variable* variable = roots[instr.src(i)->index];
        if (variable && is_merged(variable) && !is_plain_use(instr, i)) return true;
      }
    }
  }
  return false;
}

/// Whether the globals are only reached through their own types, as Vulkan's logical addressing asks.
bool has_typed_accesses(const Shader& shader, std::span<Variable* const> variables, Arena& scratch) {
  TypeSearch is_stored_otherwise(scratch, [](const Type& type) { return !Storage::is_stored_alike(type); });
  if (std::ranges::any_of(variables, [&](const Variable* one) { return is_stored_otherwise(one->type); })) return false;
  const auto is_untyped = [&](const Function* function) { return has_untyped_access(*function, scratch); };
  return std::ranges::none_of(shader.functions, is_untyped);
}

void access_globals_by_type(Shader& shader, std::span<Variable* const> variables, std::span<const Global> globals,
                            Arena& scratch) {
  const std::span<Member> members = scratch.array<Member>(globals.size());
  const std::span<uint32_t> places = scratch.array<uint32_t>(shader.num_variables);
  for (uint32_t i = 0; i < members.size(); ++i) {
    members[i] = {globals[i].type, {globals[i].offset}, globals[i].name};
    places[variables[i]->index] = i;
  }
  Variable* block = add_buffer(shader, block_type(shader, "__GPUBlock", members), 0, kGlobalsBinding, Access::none);
  rewrite(shader, [&](Builder& b, Instr& instr) -> Def* {
    if (const auto* deref = instr.try_as<DerefVar>()) {
      const Variable* variable = deref->variable();
      return is_merged(variable) ? b.deref_struct(b.deref_var(block), places[variable->index]) : nullptr;
    }
    return follow_parent(b, instr);
  });
}

}  // namespace

std::span<Variable*> find_roots(const Function& function, Arena& scratch) {
  const std::span<Variable*> roots = scratch.array<Variable*>(function.num_instrs);
  for (const Block& block : function.blocks()) {
    for (const Instr& instr : block.instrs()) {
      if (!instr.is_deref()) continue;
      roots[instr.index] = instr.op == Op::deref_var ? instr.as<DerefVar>().variable() : roots[instr.src(0)->index];
    }
  }
  return roots;
}

Def* follow_parent(Builder& b, const Instr& instr) {
  if ((instr.op != Op::deref_array && instr.op != Op::deref_struct) || instr.src(0)->mode() == instr.mode())
    return nullptr;
  return instr.op == Op::deref_array ? b.deref_array(instr.src(0), instr.src(1))
                                     : b.deref_struct(instr.src(0), instr.as<DerefStruct>().member());
}

bool merge_globals(Shader& shader, Context& context) {
  Arena scratch(shader.memory());
  Vector<Variable*> variables(&scratch);
  for (const bool is_internal : {false, true}) {
    for (Variable* variable : shader.variables) {
      if (is_merged(variable) && (variable->linkage == Linkage::internal) == is_internal && variable->type->size != 0)
        variables.push_back(variable);
    }
  }
  Storage storage(shader, scratch);
  lay_out(variables, storage, context);
  if (!variables.empty() && has_typed_accesses(shader, variables, scratch)) {
    access_globals_by_type(shader, variables, context.globals, scratch);
  } else if (!variables.empty()) {
    access_globals_by_bytes(shader, variables, context.globals);
  }
  shader.remove_variables([&](const Variable* variable) { return is_merged(variable) && variable->type->size != 0; });
  for (Variable* variable : shader.variables) variable->linkage = Linkage::internal;
  return true;
}

}  // namespace spinir::nir::wrap
