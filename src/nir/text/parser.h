#pragma once

#include <map>
#include <tuple>
#include <utility>

#include "nir/text/tokens.h"

namespace spinir::nir::text {

/// What labels stand for. The map is ordered, so that no choice of names can make it slow.
template <class Value>
class LabelMap {
 public:
  explicit LabelMap(Arena& arena) : values_(&arena) {}

  /// The empty value if the label is new.
  Value& operator[](const Token& label) { return values_[{label.suffix, label.text.size(), label.text}]; }

 private:
  // The numbers come first, and settle most comparisons.
  std::pmr::map<std::tuple<uint32_t, size_t, std::string_view>, Value> values_;
};

/// A label as it was written, for messages.
std::string spell_label(const Token& label);

/// A global or a function, which may be mentioned ahead of its declaration.
template <class Item>
struct Mentioned {
  Item* item = nullptr;
  bool is_declared = false;
};

/// The state of parse(), and the grammar outside function bodies. Each method reads what it is named after.
class Parser {
 public:
  Parser(std::string_view source, Shader& target);

  void parse_shader();

  const Type* type();
  /// `expected` is the type of one that names none, and may be null.
  const Constant* constant(const Type* expected);
  Mentioned<Variable>& global(const Token& label);
  Mentioned<Function>& function(const Token& label);
  /// What follows a variable's label.
  void variable_tail(Variable& variable);
  /// The name or number of a member of `type`.
  uint32_t member(const Type* type);
  Op op();

  /// Remembers where to point if the validator faults `item`.
  void note(const void* item, const Token& token) { places_.emplace_back(item, &token); }

  Shader& shader;
  Arena scratch;
  Tokens tokens;
  InstrFlags float_flags = InstrFlags::none;
  LabelMap<uint32_t> files{scratch};

 private:
  class Nesting;

  void declaration();
  void setting(const Token& key);
  void declare_file();
  void declare_type();
  void declare_constant();
  void declare_global();
  void declare_function();
  void declare_entry_point();
  void entry_point_line(EntryPoint& entry);
  void finish();

  bool accept_long_name(std::string_view& name);
  void decoration(Decorations& decorations);
  Decorations decorations();
  Number number();
  const Type* intern(const Type& sketch);
  const Type* new_type(const TypeWord& word, std::string_view struct_name);
  void type_field(Type& sketch, Vector<Attribute>& attributes);
  void members(Type& sketch, Vector<Member>& list);
  const Type* dimensions(const Type* element);
  const Constant* value(const Type* type, std::string_view name = {});
  void elements(Constant& sketch, Vector<const Constant*>& list, std::string_view close);
  void open_fields(Constant& sketch);
  uint64_t scalar(const Type* type);

  LabelMap<const Type*> types_{scratch};
  LabelMap<const Constant*> constants_{scratch};
  LabelMap<Mentioned<Variable>> globals_{scratch};
  LabelMap<Mentioned<Function>> functions_{scratch};
  std::pmr::map<std::pair<const Type*, std::string_view>, uint32_t> members_{&scratch};
  Vector<std::pair<const bool*, const Token*>> mentions_{&scratch};
  Vector<std::pair<const void*, const Token*>> places_{&scratch};
  unsigned nesting_ = 0;
  bool has_declarations_ = false;
};

/// Reads the body of a function, from its `{`. With `infers_signature` it also works out the parameters and result.
void parse_body(Parser& parser, Function& function, bool infers_signature);

}  // namespace spinir::nir::text
