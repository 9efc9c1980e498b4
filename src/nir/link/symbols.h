#pragma once

#include <string_view>
#include <unordered_map>

#include "spinir/nir/shader.h"

namespace spinir::nir {

template <class Symbol>
bool is_definition(const Symbol& symbol) {
  return symbol.linkage == Linkage::export_ || symbol.linkage == Linkage::link_once;
}

/// For each name, the function or variable that stands for all of that name: an export, else the first `link_once`
/// definition, else the first import. Throws if two are exports.
template <class Symbol>
std::pmr::unordered_map<std::string_view, Symbol*> symbol_table(const Vector<Symbol*>& symbols, Arena& scratch);

/// Functions and variables of one shader that give way to others.
class Replacements {
 public:
  Replacements(Shader& shader, Arena& scratch) : shader_(shader), scratch_(scratch), replacements_(&scratch) {}

  /// Throws unless `kept` can serve every use of `dropped`. It must not be dropped itself.
  void add(Function& dropped, Function& kept);
  void add(Variable& dropped, Variable& kept);

  /// Redirects every use and removes what was dropped. Returns whether there was any.
  bool apply();

 private:
  template <class Symbol>
  Symbol* kept(Symbol* symbol) const {
    const auto found = replacements_.find(symbol);
    return found == replacements_.end() ? symbol : static_cast<Symbol*>(found->second);
  }

  void redirect_instrs();
  void redirect_addresses();
  void redirect_entry_points();

  Shader& shader_;
  Arena& scratch_;
  std::pmr::unordered_map<const void*, void*> replacements_;
  bool has_variables_ = false;
};

}  // namespace spinir::nir
