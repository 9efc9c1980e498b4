#include "nir/analysis/reach.h"
#include "nir/text/syntax.h"
#include "spinir/nir/specialize.h"

namespace spinir::nir {

EntryPoint& find_entry_point(const Shader& shader, std::optional<std::string_view> name, std::optional<Stage> stage) {
  EntryPoint* found = nullptr;
  size_t matches = 0;
  for (EntryPoint* entry : shader.entry_points) {
    if (entry->name != name.value_or(entry->name) || entry->stage != stage.value_or(entry->stage)) continue;
    found = entry;
    ++matches;
  }
  if (matches == 1) return *found;

  std::string choices;
  for (const EntryPoint* entry : shader.entry_points)
    choices += concat(choices.empty() ? "; it has " : ", ", text::spell_name(entry->name), " (", entry->stage, ")");
  fail(ErrorCode::not_found, "the shader has ", matches == 0 ? "no" : "more than one", stage ? concat(" ", *stage) : "",
       " entry point", name ? " called " + text::spell_name(*name) : "", choices);
}

bool prune(Shader& shader, const EntryPoint& entry) {
  Arena scratch(shader.memory());
  const Reach reach(shader, entry, scratch);
  const auto is_unreached = [&](const auto* item) { return !reach.has(item); };
  size_t removed = std::erase_if(shader.entry_points, [&](const EntryPoint* other) { return other != &entry; });
  removed += std::erase_if(shader.functions, is_unreached);
  removed += std::erase_if(shader.variables, is_unreached);
  removed += std::erase_if(shader.open_constants, is_unreached);
  return removed != 0;
}

}  // namespace spinir::nir
