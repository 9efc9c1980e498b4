#include "vtn/declarations.h"
#include "vtn/dispatch.h"

namespace spinir::vtn {
namespace {

using spv::ExtendedSet;

bool is_enabled(const Options& options, ExtendedSet set) {
  switch (set) {
    case ExtendedSet::amd_gcn: return options.amd_gcn_shader;
    case ExtendedSet::amd_ballot: return options.amd_shader_ballot;
    case ExtendedSet::amd_minmax: return options.amd_trinary_minmax;
    case ExtendedSet::amd_vertex: return options.amd_shader_explicit_vertex_parameter;
    case ExtendedSet::debug_printf: return options.printf;
    case ExtendedSet::debug_break: return options.debug_break;
    default: return set != ExtendedSet::unknown;
  }
}

}  // namespace

ExtendedSet extended_set(Translator& t, Id id) {
  if (const Slot* known = t.slot(id); known && known->kind == Slot::set)
    return *static_cast<ExtendedSet*>(known->object);
  const spv::Instruction op = t.module.definition(id);
  require(op.is<spv::ExtInstImport>(), "%", id, " is not an extended instruction set");
  const std::string_view name = op.as<spv::ExtInstImport>().name();
  ExtendedSet set = spv::extended_set_named(name);
  if (!is_enabled(t.options, set)) {
    if (!name.starts_with("NonSemantic.")) unsupported("the extended instruction set '", name, "'");
    set = ExtendedSet::ignored;
  }
  t.add_slot(id, Slot::set).object = t.scratch.make<ExtendedSet>(set);
  return set;
}

void handle(Translator& t, OneOf<spv::ExtInst, spv::ExtInstWithForwardRefsKHR> op) {
  const ExtendedSet set = extended_set(t, op.set());
  if (set != ExtendedSet::ignored) dispatch(t, set, op);
}

}  // namespace spinir::vtn
