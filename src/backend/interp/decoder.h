#pragma once

#include <optional>
#include <unordered_map>

#include "backend/interp/code.h"
#include "backend/interp/statics.h"
#include "spinir/nir/views.h"
#include "spinir/util/error.h"

namespace spinir::interp {

/// The size in bytes of one component in a register.
constexpr unsigned register_size(nir::Shape shape) { return shape.is_pointer() ? 8 : (shape.bits + 7) / 8; }

/// For families whose ops stand in a known order in the table.
constexpr unsigned ops_between(nir::Op first, nir::Op op) {
  return static_cast<unsigned>(op) - static_cast<unsigned>(first);
}

/// Turns NIR into steps. Each family of ops has a file, with its `decode_*` function and the steps that it emits.
class Decoder {
 public:
  Decoder(const Statics& shared, const Options& chosen, const nir::EntryPoint* entry_point);

  Code run(const nir::Function& function);

  // Values.

  const Regs& value(const nir::Def* def) const { return values_[def->index]; }
  Reg scalar(const nir::Def* def) const { return value(def)[0]; }
  /// Makes the instruction stand for registers that exist already.
  void define(const nir::Instr& instr, Regs regs) { values_[instr.index] = std::move(regs); }
  /// Gives the instruction new registers.
  const Regs& define(const nir::Instr& instr) { return values_[instr.index] = fresh(instr.shape); }
  Reg fresh_reg(unsigned size);
  Regs fresh(nir::Shape shape);
  Reg constant(unsigned size, uint64_t bits);
  Reg undefined(unsigned size);
  /// The bits of a register that constant() made.
  std::optional<uint64_t> known(Reg reg) const;
  /// The pointer to a variable, which is given memory on first use.
  Reg address_of(const nir::Variable& variable);

  // Steps. A reference lasts until the next one is emitted.

  Step& emit(StepFunction function, Regs dests, Regs srcs, std::array<uint64_t, 3> imm = {});
  /// A step without effects that yields a new register.
  Reg compute(StepFunction function, unsigned size, Regs srcs, std::array<uint64_t, 3> imm = {});
  /// What follows runs only when the whole workgroup has arrived.
  void meet() { end_segment(Leave::meet); }
  [[noreturn]] void unsupported(std::string_view what) const;

  const Statics& statics;
  const Options& options;
  const nir::EntryPoint* const entry;
  Code code;

 private:
  struct Callee {
    const nir::Function* function = nullptr;
    std::vector<Regs> params{};
    Regs result{};
    uint32_t start = 0;
  };

  uint32_t callee(const nir::Function& function);
  void decode_function(uint32_t number);
  void decode_instr(const nir::Instr& instr, uint32_t number);
  void decode_exit(const nir::Block& block, uint32_t number);
  void decode_start(const nir::Function& function);
  void initialize_globals();
  void pass_to_phis(const nir::Block& target, uint32_t slot);
  const Regs& phi_value(const nir::Instr& phi);
  Regs call(const nir::Function& function, const std::vector<Regs>& arguments);
  void end_segment(Leave leave, uint32_t target = 0);
  void place(const nir::Variable& variable);

  std::vector<Regs> values_;  ///< Of the current function, by instruction.
  std::vector<Callee> callees_;
  std::vector<uint32_t> callee_numbers_;  ///< By function; zero until it is called, then one more than its number.
  std::vector<uint32_t> preset_numbers_;  ///< By register, likewise.
  std::array<std::unordered_map<uint64_t, Reg>, 9> constants_;
  std::array<Reg, 9> undefined_{};
  std::vector<bool> is_placed_;
  std::vector<const nir::Variable*> globals_;  ///< The shared and private ones in use.
  uint64_t scratch_size_ = 0;
  Segment segment_;
  Origin origin_;
};

// Each returns whether the instruction is of its family.
bool decode_alu(Decoder& d, const nir::Instr& instr);
bool decode_pointer(Decoder& d, const nir::Instr& instr);
bool decode_memory(Decoder& d, const nir::Instr& instr);
bool decode_lowered(Decoder& d, const nir::Instr& instr);
bool decode_system(Decoder& d, const nir::Instr& instr);
bool decode_group(Decoder& d, const nir::Instr& instr);
bool decode_image(Decoder& d, const nir::Instr& instr);
bool decode_print(Decoder& d, const nir::Instr& instr);
bool decode_matrix(Decoder& d, const nir::Instr& instr);

// What the families lend each other.

Reg emit_alu(Decoder& d, nir::LaneOp op, Regs srcs);
/// An integer op on sources of one size, with a result of `bits`.
Reg emit_alu(Decoder& d, nir::Op op, unsigned bits, Regs srcs);
/// Zero-extends or truncates to `size` bytes.
Reg emit_resize(Decoder& d, Reg value, unsigned size);
void emit_copy(Decoder& d, const Regs& dests, const Regs& srcs);

/// `pointer` plus a signed `index` times `stride`. Unless `length` is zero, the index must be below it.
Reg emit_advance(Decoder& d, Reg pointer, Reg index, uint64_t stride, uint32_t length = 0);
Reg emit_offset(Decoder& d, Reg pointer, uint64_t bytes);
Reg emit_to_address(Decoder& d, Reg pointer);
Reg emit_from_address(Decoder& d, Reg address);
/// How many elements of `stride` bytes lie between a pointer and the end of its object.
Reg emit_length(Decoder& d, Reg pointer, uint64_t stride, unsigned size);

/// A `stride` of zero means consecutive components.
Regs emit_load(Decoder& d, Reg pointer, nir::Shape shape, uint32_t stride = 0);
void emit_store(Decoder& d, Reg pointer, const Regs& value, uint32_t write_mask = UINT32_MAX, uint32_t stride = 0);
/// Gives a variable its initializer, or else makes it undefined.
void emit_initializer(Decoder& d, const nir::Variable& variable);

enum class AtomicKind : uint8_t { load, store, update, swap };
/// `operands` are the defs of the value, after that of the one to compare with.
void emit_atomic(Decoder& d, const nir::Instr& instr, AtomicKind kind, Reg pointer,
                 std::span<nir::Def* const> operands);
/// The same for one component, at host addresses that a step has checked. Null ones are skipped.
Reg emit_atomic_at(Decoder& d, const nir::Instr& instr, AtomicKind kind, Reg place, unsigned size,
                   const Regs& operands);

Regs emit_system_value(Decoder& d, nir::Builtin builtin, nir::Shape shape);
/// The difference across the quad along an axis.
Reg emit_derivative(Decoder& d, Reg value, unsigned axis, bool is_coarse);

}  // namespace spinir::interp
