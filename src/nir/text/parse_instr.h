#pragma once

#include <array>

#include "nir/text/parser.h"

namespace spinir::nir::text {

/// Reads the instructions of one function, and keeps the names of its defs, locals and blocks.
class InstrParser {
 public:
  InstrParser(Parser& parser, Function& function, size_t num_tokens);

  /// The instruction is in no block yet, but is meant for `block`.
  Instr* parse(const Block& block);
  /// A def that is defined already.
  Def* src();
  void declare_local();
  void label_block(const Block& block);
  /// Fills in the sources of phis, which may be defined after them.
  void finish();

 private:
  struct PhiSrc {
    const Token* block;
    const Token* def;
  };
  struct Phi {
    Instr* instr;
    const Block* block;
    const Token* start;
    std::span<const PhiSrc> srcs;
  };

  Shape shape();
  void operation();
  Def*& def_named(const Token& name);
  Def* find_def(const Token& name);
  void skip_value();
  void load_const();
  void phi();
  void alu(unsigned suffix);
  Swizzle swizzle(const Def& def, unsigned count);
  void deref();
  const Type* deref_child();
  void call();
  void tex(BaseType dest_type);
  Variable* variable();
  void attribute();
  bool accept_ref();
  bool accept_index();
  uint32_t write_mask();
  void location(const Instr& instr);
  Instr* create();
  void resolve(const Phi& phi);

  Parser& parser_;
  Tokens& tokens_;
  Function& function_;
  std::span<Def*> numbered_defs_;
  LabelMap<Def*> other_defs_{parser_.scratch};
  LabelMap<Variable*> locals_{parser_.scratch};
  LabelMap<const Block*> blocks_{parser_.scratch};
  Vector<Phi> phis_{&parser_.scratch};

  // The instruction that is being read.
  struct Draft {
    Op op{};
    Shape shape;
    bool names_mode = false;
    bool is_exact = false;
    InstrFlags flags{};
    Rounding rounding{};
    std::array<const void*, 2> refs{};
    std::array<uint32_t, 8> indices{};
    bool names_write_mask = false;
  } draft_;
  Vector<Def*> srcs_{&parser_.scratch};
  Vector<uint64_t> words_{&parser_.scratch};  // Values or swizzles.
  Vector<PhiSrc> phi_srcs_{&parser_.scratch};
};

}  // namespace spinir::nir::text
