#include "nir/link/symbols.h"

#include <algorithm>
#include <unordered_set>

#include "nir/analysis/call_graph.h"
#include "nir/node_map.h"
#include "spinir/nir/rewrite.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

unsigned precedence(Linkage linkage) {
  if (linkage == Linkage::export_) return 2;
  return linkage == Linkage::link_once ? 1 : 0;
}

// Signedness and what a pointer points to are only hints.
bool same_leaf(const Type* a, const Type* b) {
  return a->shape == b->shape && a->kind == b->kind &&
         (a->base == b->base || (is_integer(a->base) && is_integer(b->base))) && a->dim == b->dim &&
         has(a->flags, TypeFlags::arrayed) == has(b->flags, TypeFlags::arrayed);
}

bool same_memory(TypeTable& types, const Type* a, const Type* b) {
  return types.same_shape(a, b) && a->size == b->size;
}

bool same_param(TypeTable& types, const Param& a, const Param& b) {
  const bool by_value = has(a.decorations.qualifiers, Qualifier::by_value);
  if (!same_leaf(a.type, b.type) || by_value != has(b.decorations.qualifiers, Qualifier::by_value)) return false;
  return !by_value || !a.type->element || !b.type->element || same_memory(types, a.type->element, b.type->element);
}

// C lets an import leave out the length of an array.
bool fits(TypeTable& types, const Type* declared, const Type* defined) {
  const bool is_open = declared->is(TypeKind::array) && declared->length == Number{} && defined->is(TypeKind::array);
  return is_open ? same_memory(types, declared->element, defined->element) : same_memory(types, declared, defined);
}

}  // namespace

template <class Symbol>
std::pmr::unordered_map<std::string_view, Symbol*> symbol_table(const Vector<Symbol*>& symbols, Arena& scratch) {
  std::pmr::unordered_map<std::string_view, Symbol*> table(&scratch);
  for (Symbol* symbol : symbols) {
    if (symbol->linkage == Linkage::internal) continue;
    const auto [entry, is_new] = table.emplace(symbol->name, symbol);
    if (is_new) continue;
    require(symbol->linkage != Linkage::export_ || entry->second->linkage != Linkage::export_, "'", symbol->name,
            "' is defined twice");
    if (precedence(symbol->linkage) > precedence(entry->second->linkage)) entry->second = symbol;
  }
  return table;
}

template std::pmr::unordered_map<std::string_view, Function*> symbol_table(const Vector<Function*>&, Arena&);
template std::pmr::unordered_map<std::string_view, Variable*> symbol_table(const Vector<Variable*>&, Arena&);

void Replacements::add(Function& dropped, Function& kept) {
  const auto conflict = [&](const auto&... parts) {
    fail(ErrorCode::invalid, "the function '", kept.name, "' is declared in two ways: ", parts...);
  };
  if (dropped.params.size() != kept.params.size())
    conflict("with ", dropped.params.size(), " parameters and with ", kept.params.size());
  if (!same_leaf(dropped.return_type, kept.return_type))
    conflict("it returns ", dropped.return_type, " and ", kept.return_type);
  for (size_t i = 0; i < kept.params.size(); ++i) {
    if (!same_param(shader_.types, dropped.params[i], kept.params[i]))
      conflict("parameter ", i, " is ", dropped.params[i].type, " and ", kept.params[i].type);
  }
  replacements_.emplace(&dropped, &kept);
}

void Replacements::add(Variable& dropped, Variable& kept) {
  require(dropped.mode == kept.mode && fits(shader_.types, dropped.type, kept.type), "the variable '", kept.name,
          "' is declared in two ways: as ", dropped.mode, " ", dropped.type, " and as ", kept.mode, " ", kept.type);
  replacements_.emplace(&dropped, &kept);
  has_variables_ = true;
}

bool Replacements::apply() {
  if (replacements_.empty()) return false;
  const auto is_dropped = [&](const void* symbol) { return replacements_.contains(symbol); };
  std::erase_if(shader_.functions, is_dropped);
  std::erase_if(shader_.variables, is_dropped);
  redirect_instrs();
  if (has_variables_) redirect_addresses();
  redirect_entry_points();
  if (const Function* function = CallGraph(shader_, scratch_).find_recursion())
    fail(ErrorCode::invalid, "once linked, the function '", function->name, "' is reached by recursion");
  return true;
}

void Replacements::redirect_instrs() {
  rewrite(shader_, [&](Builder& b, Instr& instr) -> Def* {
    if (Function* callee = callee_of(instr)) instr.refs()[0] = kept(callee);
    if (instr.op != Op::deref_var || !has_variables_) return nullptr;
    Variable* variable = instr.as<DerefVar>().variable();
    if (kept(variable) == variable) return nullptr;
    Def* deref = b.deref_var(kept(variable));
    return deref->type() == instr.type() ? deref : b.deref_cast(deref, instr.type());
  });
}

void Replacements::redirect_addresses() {
  NodeMap<bool> seen(scratch_);
  for_each_root(shader_, [&](Node root) {
    seen.get(root, [&](Node node) {
      // A constant with a variable is in the shader's own arena.
      if (node.constant && node.constant->variable)
        const_cast<Constant*>(node.constant)->variable = kept(node.constant->variable);
      return true;
    });
  });
}

void Replacements::redirect_entry_points() {
  for (EntryPoint* entry : shader_.entry_points) {
    entry->function = kept(entry->function);
    if (!has_variables_) continue;
    for (Variable*& variable : entry->interface) variable = kept(variable);
    std::pmr::unordered_set<const Variable*> listed(&scratch_);
    std::erase_if(entry->interface, [&](const Variable* variable) { return !listed.insert(variable).second; });
  }
}

}  // namespace spinir::nir
