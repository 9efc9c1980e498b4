#include "nir/binary/envelope.h"
#include "nir/binary/shader_reader.h"
#include "nir/validate/rules.h"
#include "spinir/nir/binary.h"
#include "spinir/nir/validate.h"

namespace spinir::nir {

void ShaderReader::read() {
  in.fill(shader.environment, shader.vulkan_memory_model, shader.types.pointer_bits);
  require(shader.types.pointer_bits == 32 || shader.types.pointer_bits == 64, "a pointer has 32 or 64 bits");
  shader.files.resize(in.count());
  for (std::string_view& file : shader.files) file = shader.arena.copy(in.text());

  // Constants and calls may name these ahead of their declarations.
  variables_.resize(in.count());
  for (Variable*& variable : variables_) variable = shader.create_variable({}, nullptr);
  functions_.resize(in.count());
  for (Function*& function : functions_) function = shader.add_function("");

  for (uint32_t left = in.count(); left != 0; --left)
    nodes_.push_back(in.get<bool>() ? Node(read_type()) : Node(read_constant()));
  read_variables(shader.variables);
  for (Function* function : functions_) {
    read_signature(*function);
    read_variables(function->locals);
    read_body(*this, *function);
  }
  for (uint32_t left = in.count(); left != 0; --left) read_entry_point();
  require(in.at_end() && next_variable_ == variables_.size(), "the counts do not add up");
}

Number ShaderReader::number() {
  const Constant* open = constant();
  return {open ? static_cast<uint32_t>(open->value) : in.get<uint32_t>(), open};
}

Decorations ShaderReader::decorations() {
  Decorations result;
  in.fill(result.qualifiers, result.access, result.builtin);
  const auto present = in.get<uint32_t>();
  for (unsigned i = 0; i < kNumFields; ++i) {
    if ((present >> i & 1) != 0) result.set(static_cast<Field>(i), in.get<uint32_t>());
  }
  return result;
}

const Type* ShaderReader::read_type() {
  Type sketch;
  in.fill(sketch.kind, sketch.base);
  sketch.length = number();
  sketch.stride = number();
  if (sketch.kind > TypeKind::vector) {
    in.fill(sketch.mode, sketch.dim, sketch.format, sketch.flags, sketch.access);
    sketch.element = type();
    sketch.name = in.text();
    const std::span<Member> members = scratch.array<Member>(in.count());
    for (Member& member : members) {
      member.type = type();
      member.name = in.text();
      if (has(sketch.flags, TypeFlags::explicit_layout)) member.offset = number();
      member.decorations = scratch.make<Decorations>(decorations());
    }
    const std::span<Attribute> attributes = scratch.array<Attribute>(in.count());
    for (Attribute& attribute : attributes) attribute = {in.get<AttributeKey>(), constant()};
    sketch.members = members;
    sketch.attributes = attributes;
  }
  check_type(sketch);
  return shader.types.intern(sketch);
}

const Constant* ShaderReader::read_constant() {
  using enum ConstantKind;
  const auto kind = in.get<ConstantKind>();
  Constant sketch{.type = type(), .kind = kind};
  const std::span<const Constant*> elements = scratch.array<const Constant*>(in.count());
  for (const Constant*& element : elements) element = constant();
  sketch.elements = elements;
  if (kind == scalar || kind >= address) in.fill(sketch.value);
  if (kind == string || kind == spec) sketch.text = in.text();
  if (kind == address) sketch.variable = variable();
  if (kind == spec) in.fill(sketch.spec_id);
  if (kind == expression) in.fill(sketch.op);
  if (kind == size_of) sketch.operand = type();
  check_constant(sketch, shader.types);
  return shader.add_constant(sketch);
}

void ShaderReader::read_variables(Vector<Variable*>& list) {
  list.resize(in.count());
  for (Variable*& variable : list) {
    require(next_variable_ < variables_.size(), "there are more variables than announced");
    variable = variables_[next_variable_++];
    variable->name = shader.arena.copy(in.text());
    in.fill(variable->mode, variable->linkage);
    variable->type = type();
    variable->initializer = constant();
    variable->decorations = decorations();
  }
}

void ShaderReader::read_signature(Function& function) {
  function.name = shader.arena.copy(in.text());
  in.fill(function.linkage, function.control);
  function.return_type = type();
  function.params = shader.arena.array<Param>(in.count());
  for (Param& param : function.params) param = {type(), shader.arena.copy(in.text()), decorations()};
}

void ShaderReader::read_entry_point() {
  const std::string_view name = in.text();
  const auto stage = in.get<Stage>();
  EntryPoint& entry = *shader.add_entry_point(name, stage, function());
  entry.modes.resize(in.count());
  for (ModeSetting& setting : entry.modes) {
    in.fill(setting.mode);
    for (const Constant*& operand : setting.operands) operand = constant();
  }
  entry.interface.resize(in.count());
  for (Variable*& global : entry.interface) global = variable();
}

ShaderPtr deserialize(std::span<const std::byte> bytes, Memory* memory) {
  if (!is_sealed(bytes)) return nullptr;
  try {
    ShaderPtr shader = Shader::create(memory);
    ShaderReader(bytes.subspan(kEnvelopeBytes), *shader).read();
    validate(*shader);
    return shader;
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace spinir::nir
