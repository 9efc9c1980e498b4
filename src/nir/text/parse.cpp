#include "nir/text/parser.h"
#include "nir/validate/rules.h"
#include "spinir/nir/text.h"

namespace spinir::nir {
namespace text {

std::string spell_label(const Token& label) {
  return concat(label.text.empty() && label.suffix != 0 ? "" : spell_name(label.text),
                label.suffix != 0 ? concat("#", label.suffix - 1) : "");
}

Parser::Parser(std::string_view source, Shader& target)
    : shader(target), scratch(target.memory()), tokens(source, scratch) {}

Op Parser::op() {
  const std::string_view name = tokens.take(Token::word, "an op").text;
  const std::optional<Op> found = find_op(name);
  if (!found) fail(ErrorCode::invalid, "there is no op `", name, "`");
  return *found;
}

void Parser::parse_shader() {
  try {
    while (tokens.peek().kind != Token::end) {
      declaration();
      if (tokens.on_line()) tokens.expected("the end of the line");
    }
    finish();
  } catch (Error& error) {
    tokens.locate(error);
    error.word_offset.reset();
    throw;
  }
}

void Parser::finish() {
  for (const auto& [is_declared, label] : mentions_) {
    tokens.blame(*label);
    if (!*is_declared) fail(ErrorCode::invalid, spell_label(*label), " is never declared");
  }
  const void* suspect = nullptr;
  try {
    validate(shader, suspect);
  } catch (const Error&) {
    for (const auto& [item, token] : places_) {
      if (item == suspect) tokens.blame(*token);
    }
    throw;
  }
}

void Parser::declaration() {
  if (tokens.peek(1).is(":")) return setting(tokens.take());
  has_declarations_ = true;
  if (tokens.accept("decl_file")) return declare_file();
  if (tokens.accept("decl_type")) return declare_type();
  if (tokens.accept("decl_const")) return declare_constant();
  if (tokens.accept("decl_var")) return declare_global();
  if (tokens.accept("decl_function")) return declare_function();
  if (tokens.accept("entry_point")) return declare_entry_point();
  if (!tokens.accept("impl")) tokens.expected("a declaration or `impl`");

  const Token& label = tokens.take_label("a function's name");
  Mentioned<Function>& entry = function(label);
  require(!entry.item->has_body(), "this function has a body already");
  note(entry.item, label);
  parse_body(*this, *entry.item, !std::exchange(entry.is_declared, true));
}

void Parser::setting(const Token& key) {
  require(!has_declarations_, "settings must come before all declarations");
  tokens.take();
  if (key.is("environment")) {
    shader.environment = tokens.choice<Environment>("vulkan, opencl or opengl");
  } else if (key.is("pointer_bits")) {
    shader.types.pointer_bits = tokens.integer(8);
    require(shader.types.pointer_bits == 32 || shader.types.pointer_bits == 64, "a pointer has 32 or 64 bits");
  } else if (key.is("memory_model")) {
    tokens.expect("vulkan");
    shader.vulkan_memory_model = true;
  } else {
    tokens.blame(key);
    require(key.is("float_flags"), "the settings are environment, pointer_bits, memory_model and float_flags");
    do {
      if (!tokens.accept_flag(float_flags)) tokens.expected("a fast-math flag");
      require(!has(float_flags, ~kFloatFlags), "this flag has no default");
    } while (tokens.accept(","));
  }
}

bool Parser::accept_long_name(std::string_view& name) {
  if (!tokens.accept_key("name")) return false;
  name = shader.arena.copy(tokens.take(Token::string, "a string").text);
  return true;
}

void Parser::declare_file() {
  const Token& label = tokens.take_label("a file's name");
  require(files[label] == 0, "this file is declared already");
  std::string_view& name = shader.files.emplace_back(shader.arena.copy(label.text));
  files[label] = shader.files.size();
  tokens.attributes([&] {
    if (!accept_long_name(name)) tokens.expected("`name=`");
  });
}

Mentioned<Variable>& Parser::global(const Token& label) {
  Mentioned<Variable>& entry = globals_[label];
  if (!entry.item) {
    entry.item = shader.create_variable(Mode::shader_temp, nullptr, label.text);
    mentions_.emplace_back(&entry.is_declared, &label);
  }
  return entry;
}

Mentioned<Function>& Parser::function(const Token& label) {
  Mentioned<Function>& entry = functions_[label];
  if (!entry.item) {
    entry.item = shader.add_function(label.text);
    mentions_.emplace_back(&entry.is_declared, &label);
  }
  return entry;
}

void Parser::decoration(Decorations& decorations) {
  if (tokens.accept_key("builtin")) {
    decorations.builtin = tokens.choice<Builtin>("a built-in");
  } else if (tokens.accept_key("access")) {
    decorations.access = static_cast<Access>(tokens.flags(names_of(Access{}), "an access flag"));
  } else if (const auto field = tokens.accept_name<Field>()) {
    tokens.expect("=");
    decorations.set(*field, tokens.integer());
  } else if (!tokens.accept_flag(decorations.qualifiers)) {
    tokens.expected("a decoration");
  }
}

Decorations Parser::decorations() {
  Decorations result;
  tokens.attributes([&] { decoration(result); });
  return result;
}

void Parser::variable_tail(Variable& variable) {
  tokens.attributes([&] {
    if (const auto linkage = tokens.accept_name<Linkage>()) {
      variable.linkage = *linkage;
    } else if (!accept_long_name(variable.name)) {
      decoration(variable.decorations);
    }
  });
  if (tokens.accept_on_line("=")) variable.initializer = constant(variable.type);
}

void Parser::declare_global() {
  const auto mode = tokens.choice<Mode>("a mode");
  const Type* declared = type();
  const Token& label = tokens.take_label("a variable's name");
  Mentioned<Variable>& entry = global(label);
  require(!std::exchange(entry.is_declared, true), "this variable is declared already");
  entry.item->mode = mode;
  entry.item->type = declared;
  note(shader.variables.emplace_back(entry.item), label);
  variable_tail(*entry.item);
}

void Parser::declare_function() {
  const Token& label = tokens.take_label("a function's name");
  Mentioned<Function>& entry = function(label);
  require(!std::exchange(entry.is_declared, true), "this function is declared already");
  Function& declared = *entry.item;
  note(&declared, label);
  Vector<Param> params(&scratch);
  tokens.expect("(");
  tokens.list(")", [&] {
    Param& param = params.emplace_back(Param{type()});
    if (tokens.peek().is_label()) param.name = shader.arena.copy(tokens.take().text);
    param.decorations = decorations();
  });
  declared.params = shader.arena.copy(std::span(params));
  if (tokens.accept("->")) declared.return_type = type();
  tokens.attributes([&] {
    if (const auto linkage = tokens.accept_name<Linkage>()) {
      declared.linkage = *linkage;
    } else if (!accept_long_name(declared.name) && !tokens.accept_flag(declared.control)) {
      tokens.expected("a linkage or a hint");
    }
  });
}

void Parser::declare_entry_point() {
  const auto stage = tokens.choice<Stage>("a stage");
  const Token& name = tokens.take_label("an entry point's name");
  const Token& label = tokens.accept("=") ? tokens.take_label("a function's name") : name;
  EntryPoint* entry = shader.add_entry_point(name.text, stage, function(label).item);
  note(entry, name);
  if (!tokens.accept("{")) return;
  while (!tokens.accept("}")) entry_point_line(*entry);
}

void Parser::entry_point_line(EntryPoint& entry) {
  if (tokens.accept("interface")) {
    do {
      entry.interface.push_back(global(tokens.take_label("a variable")).item);
    } while (tokens.accept(","));
    return;
  }
  ModeSetting& setting = entry.modes.emplace_back(ModeSetting{tokens.choice<ExecutionMode>("an execution mode")});
  if (!tokens.on_line() || tokens.peek().is("}")) return;
  for (const Constant*& operand : setting.operands) {
    operand = constant(scalar_type(BaseType::uint32));
    if (!tokens.accept(",")) return;
  }
  fail(ErrorCode::invalid, "an execution mode has three operands at most");
}

}  // namespace text

ShaderPtr parse(std::string_view text, Memory* memory) {
  ShaderPtr shader = Shader::create(memory);
  text::Parser(text, *shader).parse_shader();
  return shader;
}

}  // namespace spinir::nir
