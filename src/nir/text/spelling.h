#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "nir/numbering.h"
#include "nir/text/syntax.h"

namespace spinir::nir::text {

/// Items between commas.
class List {
 public:
  template <class... Parts>
  void add(const Parts&... parts) {
    if (!text.empty()) text += ", ";
    (append(text, parts), ...);
  }

  /// An item for each flag.
  template <class Flags>
  void add_flags(Flags flags) {
    for (auto rest = static_cast<uint32_t>(flags); rest != 0; rest &= rest - 1) add(static_cast<Flags>(rest & -rest));
  }

  /// The items between two brackets, or nothing if there are none.
  std::string within(std::string_view open, std::string_view close) const {
    return text.empty() ? text : concat(open, text, close);
  }
  std::string in_parens() const { return within(" (", ")"); }

  std::string text;
};

/// The names of the set bits, joined by `|`.
std::string spell_flags(uint32_t bits, std::span<const char* const> names);
std::string spell_hex(uint64_t value, unsigned min_digits = 1);
/// The shortest decimal that reads back as the same finite float.
std::string spell_float(uint64_t value, unsigned bits);
void add_decorations(List& list, const Decorations& decorations);

/// How an instruction refers to what is outside its function. This one gives plain names, which serve for messages.
class Spelling {
 public:
  virtual ~Spelling() = default;
  virtual std::string type(const Type* type) const { return concat(type); }
  virtual std::string constant(const Constant* constant, const Type* expected) const;
  virtual std::string variable(const Variable* variable) const { return spell_name(variable->name); }
  virtual std::string function(const Function* function) const { return spell_name(function->name); }
  virtual std::string member(const Type*, uint32_t index) const { return concat(index); }
  virtual bool is_same(const Type* a, const Type* b) const { return a == b; }
};

/// Gives each declaration of a shader a spelling that is unique and short, so that the text grows in step with the
/// shader. Types and constants are written in place while they are short, and otherwise declared once with a label.
class Labels final : public Spelling {
 public:
  Labels(const Shader& shader, Arena& scratch);

  std::string type(const Type* type) const override { return std::string(nodes_[numbering_.of(type)].text); }
  /// With its type in front, unless that is the expected one.
  std::string constant(const Constant* constant, const Type* expected) const override;
  std::string variable(const Variable* variable) const override;
  std::string function(const Function* function) const override;
  std::string member(const Type* type, uint32_t index) const override;
  bool is_same(const Type* a, const Type* b) const override { return numbering_.of(a) == numbering_.of(b); }
  std::string_view file(uint32_t number) const { return files_[number]; }

  /// The `decl_type` and `decl_const` lines.
  const std::string& declarations() const { return declarations_; }
  /// Adds a name that is too long to be part of its label.
  static void add_long_name(List& list, std::string_view name);

 private:
  using Counts = std::pmr::unordered_map<std::string_view, uint32_t>;

  struct Spelled {
    std::string_view text;
    size_t dimensions_at = 0;       // Where the brackets of an array start, or would.
    bool has_member_names = false;  // Whether names tell the members of a struct apart.
  };

  std::string_view label(Counts& taken, std::string_view name, bool needs_quotes = false);
  Spelled spell(const Type& type);
  Spelled spell(const Constant& constant);
  Spelled declare_struct(const Type& type);
  std::string definition(const Type& type, size_t& dimensions_at) const;
  List fields(const Type& type) const;
  std::string definition(const Constant& constant) const;
  std::string number(Number number) const;

  Arena& scratch_;
  Numbering numbering_;
  Counts taken_types_;
  Counts taken_constants_;
  // By number, so that the first of each stands for what is missing.
  Vector<Spelled> nodes_;
  Vector<std::string_view> variables_;
  Vector<std::string_view> functions_;
  Vector<std::string_view> files_;
  std::string declarations_;
};

}  // namespace spinir::nir::text
