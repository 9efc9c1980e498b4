#pragma once

#include <initializer_list>
#include <span>
#include <string>

#include "backend/ptx/lowering.h"
#include "backend/ptx/token.h"

namespace spinir::backend::ptx {

/// A register, a number, an address or a label.
using Operand = Token;

/// What the functions of one module share.
struct Module {
  const nir::Shader& shader;
  const Launch& launch;
  uint32_t scratch_size = 0;
  uint32_t scratch_alignment = kWidestAccess;
  std::string_view shared_symbol{};  ///< Where offset 0 of shared memory is. Empty if there is none.
  bool flushes_approximations = false;
  bool has_warp_ops = false;
  bool passes_parameter = false;  ///< Whether a function other than the entry point reads the kernel parameter.
};

/// Writes a shader that is fully lowered.
Output write_module(const nir::Shader& shader, Launch launch, const Options& options);

/// Whether the instruction needs to know which invocations of the warp run it together.
bool is_warp_op(const nir::Instr& instr);

std::string signature_of(const Module& module, const nir::Function& function);
inline Operand symbol_of(const nir::Variable& variable) { return Operand("g", variable.index); }

/// Writes one function. Each component of a def has a register, and one of 8 bits is the low half of a 16-bit register.
class Emitter {
 public:
  Emitter(const Module& owner, nir::Function& target, std::string& text, Arena& scratch);

  /// Appends the definition to the text.
  void run();

  void emit(std::string_view opcode, std::initializer_list<std::string_view> operands = {}) {
    emit_list(opcode, operands);
  }
  void emit_list(std::string_view opcode, std::span<const std::string_view> operands);
  void label(std::string_view name) { text_ += Token(name, ":\n"); }
  Operand temporary(unsigned bits);
  /// Emits an instruction whose first operand is a new register, and returns that.
  Operand compute(unsigned bits, std::string_view opcode, std::initializer_list<std::string_view> operands);
  void move(unsigned bits, std::string_view to, std::string_view from);

  Operand value(const nir::Def* def, unsigned component = 0);
  /// What an ALU op reads.
  Operand source(const nir::Instr& alu, unsigned i, unsigned component = 0) {
    return value(alu.src(i), alu.swizzle(i)[component]);
  }
  /// The register that the predecessors write. The phi copies it, so that they may write in any order.
  Operand incoming(const nir::Def* phi, unsigned component);

  void emit_instr(const nir::Instr& instr);
  /// Sets what the function will return.
  void set_result(const nir::Def* def);
  bool is_entry() const { return &function == module.shader.entry_point().function; }

  const Module& module;
  nir::Function& function;
  Arena& arena;

 private:
  uint32_t first_register(const nir::Def* def);
  void store_slot(std::string_view place, unsigned bits, std::string_view from);
  void load_slot(std::string_view place, unsigned bits, std::string_view to);
  void emit_call(const nir::Call& call);
  void emit_native(const nir::Instr& call);
  void emit_location(const nir::Instr& instr);
  void emit_prologue();
  void emit_epilogue();
  std::string entry_signature() const;

  std::string& text_;
  nir::Location location_;
  std::array<uint32_t, 4> counts_{1, 1, 1, 1};  // Of each class of register. Number 0 stands for none.
  std::span<uint32_t> registers_;               // By the index of the def.
  std::span<uint32_t> param_slots_;
  Vector<Operand> result_;
};

/// The suffix for moving a value: `.pred`, or `.b16` to `.b64`.
std::string_view register_type(unsigned bits);

void emit_blocks(Emitter& e);
void emit_alu(Emitter& e, const nir::Instr& alu);
/// Returns false for an instruction that is no access and no barrier.
bool emit_memory_op(Emitter& e, const nir::Instr& instr);
/// Whether some block does little but wait for global memory.
bool has_run_of_loads(const nir::Function& function);

}  // namespace spinir::backend::ptx
