#include "mapping/mapping.h"
#include "vtn/declarations.h"

namespace spinir::vtn {
namespace {

using spv::Annotation;
using spv::Decoration;

void require_known(const Annotation& annotation) {
  if (annotation.kind != Annotation::kName && name_of(annotation.kind) == "unknown")
    unsupported("the decoration ", static_cast<uint32_t>(annotation.kind));
}

void set_alignment(Translator& t, nir::Decorations& decorations, uint32_t bytes) {
  if (!std::has_single_bit(bytes)) t.warn("an Alignment of ", bytes, " is not a power of two");
  if (bytes != 0) decorations.set(nir::Field::alignment, bytes & -bytes);
}

void set_builtin(nir::Decorations& decorations, spv::BuiltIn builtin) {
  const auto found = mapping::to_builtin(builtin);
  if (!found) unsupported("the built-in ", static_cast<uint32_t>(builtin), " (", builtin, ")");
  decorations.builtin = *found;
}

void set_parameter_attribute(nir::Decorations& decorations, spv::FunctionParameterAttribute attribute) {
  using enum spv::FunctionParameterAttribute;
  if (attribute == ByVal) decorations.qualifiers |= nir::Qualifier::by_value;
  if (attribute == NoAlias) decorations.access |= Access::restrict;
  if (attribute == NoWrite) decorations.access |= Access::readonly;
}

}  // namespace

void decorate(Translator& t, nir::Decorations& decorations, const Annotation& annotation) {
  switch (annotation.kind) {
    case Decoration::BuiltIn: return set_builtin(decorations, spv::BuiltIn{annotation.value()});
    case Decoration::Alignment: return set_alignment(t, decorations, annotation.value());
    case Decoration::AlignmentId: return set_alignment(t, decorations, constant_number(t, annotation.value()).value);
    case Decoration::FuncParamAttr:
      return set_parameter_attribute(decorations, spv::FunctionParameterAttribute{annotation.value()});
    case Decoration::Constant: decorations.access |= Access::readonly; return;
    case Decoration::LinkageAttributes: return;
    default: break;
  }
  if (const auto field = mapping::to_field(annotation.kind)) {
    decorations.set(*field, annotation.value());
  } else if (const auto qualifier = mapping::to_qualifier(annotation.kind)) {
    decorations.qualifiers |= *qualifier;
  } else if (const auto access = mapping::to_access(annotation.kind)) {
    decorations.access |= *access;
  } else {
    require_known(annotation);
  }
}

void ignore_decoration(Translator& t, const Annotation& annotation, std::string_view place) {
  require_known(annotation);
  const bool is_harmless = annotation.kind == Annotation::kName || annotation.kind == Decoration::GLSLShared ||
                           annotation.kind == Decoration::GLSLPacked || annotation.kind == Decoration::UserTypeGOOGLE;
  if (!is_harmless) t.warn(annotation.kind, " on ", place, " is ignored");
}

std::string_view read_linkage(Translator& t, Id id, nir::Linkage& linkage) {
  const Annotation* annotation = t.module.find(id, Decoration::LinkageAttributes);
  if (!annotation) return t.module.name(id);
  spv::Operands operands = annotation->operands();
  const std::string_view name = operands.string();
  const auto found = mapping::to_linkage(operands.next<spv::LinkageType>());
  require(found.has_value(), "the linkage type is unknown");
  linkage = *found;
  return name;
}

}  // namespace spinir::vtn
