#include "partners.h"

#include "spinir/util/error.h"
#include "support/assemble.h"

namespace spinir::test {
namespace {

using nir::BaseType;
using nir::Field;

void flatten(const nir::Type* type, const nir::Decorations& decorations, uint32_t& location,
             std::vector<Varying>& found) {
  if (decorations.builtin != nir::Builtin::none || decorations.get(Field::index).value_or(0) != 0) return;
  location = decorations.get(Field::location).value_or(location);
  const uint32_t component = decorations.get(Field::component).value_or(0);
  if (type->is_scalar_or_vector()) {
    require(nir::bit_size(type->base) == 32 && location < kSide, "an input or output is not 32 bits wide");
    found.push_back({location++, component, type});
    return;
  }
  nir::Decorations element;
  element.set(Field::component, component);
  for (uint32_t i = 0; i < type->num_children(); ++i)
    flatten(type->child(i), type->is(nir::TypeKind::struct_) ? *type->members[i].decorations : element, location,
            found);
}

std::string name_of(BaseType base, unsigned components) {
  return concat(base == BaseType::float32 ? "%f" : nir::is_signed(base) ? "%i" : "%u", components);
}

/// SPIR-V text, by section.
struct Text {
  Text() {
    declarations =
        "%void = OpTypeVoid %Main = OpTypeFunction %void %bool = OpTypeBool\n"
        "%f1 = OpTypeFloat 32 %i1 = OpTypeInt 32 1 %u1 = OpTypeInt 32 0\n";
    for (const char* base : {"%f", "%i", "%u"}) {
      for (const int size : {2, 3, 4}) declarations += concat(base, size, " = OpTypeVector ", base, "1 ", size, "\n");
    }
  }

  std::string declare(const std::string& instruction) { return add(declarations, instruction); }
  std::string emit(const std::string& instruction) { return add(code, instruction); }
  std::string constant(std::string_view type, const std::string& value) {
    return declare(concat("OpConstant ", type, " ", value));
  }
  std::string number(double value) { return constant("%f1", std::to_string(value)); }

  std::string variable(std::string_view storage, std::string_view type, std::initializer_list<std::string> notes) {
    const std::string pointer = declare(concat("OpTypePointer ", storage, " ", type));
    std::string id = declare(concat("OpVariable ", pointer, " ", storage));
    for (const std::string& note : notes) decorations += concat("OpDecorate ", id, " ", note, "\n");
    interface += " " + id;
    return id;
  }

  std::string variable(std::string_view storage, std::string_view type, const Varying& place) {
    return variable(storage, type, {concat("Location ", place.location), concat("Component ", place.component)});
  }

  void store(const std::string& variable, const std::string& value) {
    code += concat("OpStore ", variable, " ", value, "\n");
  }

  Words finish(std::string_view model, std::initializer_list<std::string> modes) const {
    std::string text = concat("OpCapability Geometry OpMemoryModel Logical GLSL450 OpEntryPoint ", model,
                              " %main \"main\"", interface, "\n");
    for (const std::string& mode : modes) text += concat("OpExecutionMode %main ", mode, "\n");
    return assemble(concat(text, decorations, declarations, "%main = OpFunction %void None %Main %entry = OpLabel\n",
                           code, "OpReturn OpFunctionEnd"));
  }

  std::string add(std::string& section, const std::string& instruction) {
    std::string id = concat("%v", ++ids);
    section += concat(id, " = ", instruction, "\n");
    return id;
  }

  std::string interface, decorations, declarations, code;
  unsigned ids = 0;
};

/// Integers are small, since shaders index with them.
std::string value_at(Text& text, const Varying& output, unsigned corner) {
  const nir::Type& type = *output.type;
  const std::string scalar = name_of(type.base, 1);
  std::string parts;
  for (unsigned i = 0; i < type.length.value; ++i) {
    const unsigned seed = (output.location * 4 + output.component + i) * 37 + corner * 59 + 11;
    parts += " " + (nir::is_float(type.base) ? text.number(0.05 + seed % 97 / 70.0)
                                             : text.constant(scalar, concat(1 + seed % 2)));
  }
  return type.length.value == 1
             ? parts
             : text.declare(concat("OpConstantComposite ", name_of(type.base, type.length.value), parts));
}

/// The only vertex's value, as four floats.
std::string as_color(Text& text, const std::string& variable, const nir::Type& type) {
  const unsigned size = type.length.value;
  const std::string name = name_of(type.base, size);
  const std::string pointer = text.declare("OpTypePointer Input " + name);
  const std::string first = text.constant("%u1", "0");
  const std::string place = text.emit(concat("OpAccessChain ", pointer, " ", variable, " ", first));
  std::string value = text.emit(concat("OpLoad ", name, " ", place));
  if (!nir::is_float(type.base)) value = text.emit(concat("OpConvertSToF %f", size, " ", value));
  if (size == 4) return value;
  for (unsigned i = size; i < 4; ++i) value += " " + text.number(0);
  return text.emit("OpCompositeConstruct %f4 " + value);
}

}  // namespace

std::vector<Varying> varyings_of(std::span<const nir::Reflection::Global> globals) {
  std::vector<Varying> found;
  for (const nir::Reflection::Global& global : globals) {
    uint32_t location = 0;
    if (global.is_used) flatten(global.variable->type, global.variable->decorations, location, found);
  }
  require(found.size() < kSide, "there are too many inputs or outputs");
  return found;
}

Words covering_triangle(std::span<const Varying> outputs) {
  Text text;
  const std::string index = text.emit("OpLoad %u1 " + text.variable("Input", "%u1", {"BuiltIn VertexIndex"}));
  const auto choose = [&](const std::string& type, const auto& value_of) {
    std::string value = value_of(0);
    for (const unsigned corner : {1, 2}) {
      const std::string is_it = text.emit(concat("OpIEqual %bool ", index, " ", text.constant("%u1", concat(corner))));
      value = text.emit(concat("OpSelect ", type, " ", is_it, " ", value_of(corner), " ", value));
    }
    return value;
  };
  const std::string position = choose("%f4", [&](unsigned corner) {
    std::string parts;
    for (const int part : {corner == 1 ? 3 : -1, corner == 2 ? 3 : -1, 0, 1}) parts += " " + text.number(part);
    return text.declare("OpConstantComposite %f4" + parts);
  });
  text.store(text.variable("Output", "%f4", {"BuiltIn Position"}), position);
  for (const Varying& output : outputs) {
    const std::string type = name_of(output.type->base, output.type->length.value);
    const std::string value = choose(type, [&](unsigned corner) { return value_at(text, output, corner); });
    text.store(text.variable("Output", type, output), value);
  }
  return text.finish("Vertex", {});
}

Words plotter(std::span<const Varying> inputs, bool has_position) {
  Text text;
  const auto array_of = [&](const nir::Type& type) {
    return text.declare(concat("OpTypeArray ", name_of(type.base, type.length.value), " ", text.constant("%u1", "1")));
  };
  const nir::Type& vec4 = *nir::vector_type(BaseType::float32, 4);
  std::vector<std::string> colors;
  if (has_position)
    colors.push_back(as_color(text, text.variable("Input", array_of(vec4), {"BuiltIn Position"}), vec4));
  for (const Varying& input : inputs)
    colors.push_back(as_color(text, text.variable("Input", array_of(*input.type), input), *input.type));

  std::string x = text.emit("OpLoad %u1 " + text.variable("Input", "%u1", {"BuiltIn PrimitiveId"}));
  x = text.emit("OpConvertUToF %f1 " + x);
  x = text.emit(concat("OpFMul %f1 ", x, " ", text.number(2.0 / kSide)));
  x = text.emit(concat("OpFAdd %f1 ", x, " ", text.number(1.0 / kSide - 1)));
  const std::string position = text.variable("Output", "%f4", {"BuiltIn Position"});
  const std::string size = text.variable("Output", "%f1", {"BuiltIn PointSize"});
  const std::string color = text.variable("Output", "%f4", {"Location 0"});
  const std::string zero = text.number(0);
  const std::string one = text.number(1);
  for (size_t row = 0; row < colors.size(); ++row) {
    const std::string y = text.number((2.0 * row + 1) / kSide - 1);
    text.store(position, text.emit(concat("OpCompositeConstruct %f4 ", x, " ", y, " ", zero, " ", one)));
    text.store(size, one);
    text.store(color, colors[row]);
    text.code += "OpEmitVertex\n";
  }
  return text.finish("Geometry", {"InputPoints", "OutputPoints", "Invocations 1", concat("OutputVertices ", kSide)});
}

Words painter() {
  Text text;
  const std::string color = text.emit("OpLoad %f4 " + text.variable("Input", "%f4", {"Location 0", "Flat"}));
  text.store(text.variable("Output", "%f4", {"Location 0"}), color);
  return text.finish("Fragment", {"OriginUpperLeft"});
}

}  // namespace spinir::test
