// Linking copies what is needed under its own name, and then lets one symbol of each name replace the others.

#include "spinir/nir/link.h"

#include <set>

#include "nir/link/symbols.h"
#include "spinir/nir/clone.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

void require_compatible(const Shader& a, const Shader& b) {
  require(a.environment == b.environment, "a shader for ", a.environment, " cannot be linked with one for ",
          b.environment);
  require(a.vulkan_memory_model == b.vulkan_memory_model, "shaders with different memory models cannot be linked");
}

Function* copy(Cloner& cloner, const Function& function) { return cloner.function(function); }
Variable* copy(Cloner& cloner, const Variable& variable) { return cloner.variable(variable); }

template <class Symbol>
void copy_definitions(Cloner& cloner, const Vector<Symbol*>& symbols) {
  for (const Symbol* symbol : symbols) {
    if (is_definition(*symbol)) copy(cloner, *symbol);
  }
}

template <class Symbol>
void unify(Replacements& replacements, const Vector<Symbol*>& symbols, Arena& scratch) {
  const auto table = symbol_table(symbols, scratch);
  for (Symbol* symbol : symbols) {
    if (symbol->linkage == Linkage::internal) continue;
    if (Symbol* kept = table.at(symbol->name); kept != symbol) replacements.add(*symbol, *kept);
  }
}

void unify_names(Shader& shader, Arena& scratch) {
  Replacements replacements(shader, scratch);
  unify(replacements, shader.functions, scratch);
  unify(replacements, shader.variables, scratch);
  replacements.apply();
}

void require_distinct_entry_points(const Shader& shader, Arena& scratch) {
  std::pmr::set<std::pair<Stage, std::string_view>> seen(&scratch);
  for (const EntryPoint* entry : shader.entry_points)
    require(seen.emplace(entry->stage, entry->name).second, "the entry point '", entry->name, "' is defined twice");
}

// Serves the imports in one of a shader's lists. The list grows as the library's own imports arrive.
template <class Symbol>
class Importer {
 public:
  Importer(Vector<Symbol*>& symbols, const Vector<Symbol*>& library, Arena& scratch)
      : symbols_(symbols), num_own_(symbols.size()), library_(symbol_table(library, scratch)) {}

  bool has_more() const { return next_ < symbols_.size(); }

  void serve(Cloner& cloner, Replacements& replacements) {
    for (; has_more(); ++next_) {
      Symbol& symbol = *symbols_[next_];
      if (symbol.linkage != Linkage::import_) {
        if (next_ >= num_own_) symbol.linkage = Linkage::internal;
      } else if (const auto found = library_.find(symbol.name);
                 found != library_.end() && is_definition(*found->second)) {
        replacements.add(symbol, *copy(cloner, *found->second));
      }
    }
  }

 private:
  Vector<Symbol*>& symbols_;
  size_t num_own_;
  size_t next_ = 0;
  std::pmr::unordered_map<std::string_view, Symbol*> library_;
};

}  // namespace

void link(Shader& shader, const Shader& other) {
  require_compatible(shader, other);
  Cloner cloner(other, shader);
  copy_definitions(cloner, other.variables);
  copy_definitions(cloner, other.functions);
  for (const EntryPoint* entry : other.entry_points) cloner.entry_point(*entry);
  Arena scratch(shader.memory());
  require_distinct_entry_points(shader, scratch);
  unify_names(shader, scratch);
}

bool link_imports(Shader& shader, const Shader& library) {
  require_compatible(shader, library);
  Cloner cloner(library, shader);
  Arena scratch(shader.memory());
  Replacements replacements(shader, scratch);
  Importer functions(shader.functions, library.functions, scratch);
  Importer variables(shader.variables, library.variables, scratch);
  while (functions.has_more() || variables.has_more()) {
    functions.serve(cloner, replacements);
    variables.serve(cloner, replacements);
  }
  if (!replacements.apply()) return false;
  // The library may import what the shader exports.
  unify_names(shader, scratch);
  return true;
}

}  // namespace spinir::nir
