#pragma once

#include <map>
#include <unordered_map>

#include "spinir/nir/builder.h"
#include "spinir/nir/lower_memory.h"

// What the passes that work on derefs share. Functions that recurse over a type are bounded by kMaxTypeDepth.
namespace spinir::nir {

constexpr uint64_t align_up(uint64_t value, uint64_t alignment) { return (value + alignment - 1) & ~(alignment - 1); }

/// What is left of an alignment after adding `offset`.
constexpr uint32_t align_after(uint32_t align, uint64_t offset) {
  const uint64_t both = align | offset;
  return align == 0 ? 0 : both & (0 - both);
}

/// Calls `visit` on each instruction of each function, in program order.
template <class Visit>
void for_each_instr(const Shader& shader, Visit visit) {
  for (const Function* function : shader.functions) {
    for (const Block& block : function->blocks()) {
      for (Instr& instr : block.instrs()) visit(instr);
    }
  }
}

/// Removes the derefs, null pointers and undefined values that nothing uses.
void remove_dead_derefs(Function& function);
void remove_dead_derefs(Shader& shader);

/// Throws if copying a value of the type would take an unreasonable number of instructions.
void require_expandable(const Type* type);
/// The same for storing a variable's initializer.
void require_expandable(const Variable& variable, Memory* memory);

/// Throws if a specialisation constant could still move anything in the memory of `modes`.
void require_settled_layouts(const Shader& shader, Modes modes);

/// Emits the loads and stores of a copy. Returns false, and emits nothing, for a type that only a copy can move.
bool emit_copy(Builder& b, const CopyDeref& copy);

/// Turns each memcpy_deref with a side in `modes` into loads and stores.
bool lower_memcpy(Shader& shader, Modes modes);

/// Answers whether a type holds, at any depth, one for which a test is true. Pointees do not count.
class TypeSearch {
 public:
  TypeSearch(Arena& scratch, bool (*test)(const Type&)) : test_(test), known_(&scratch) {}
  bool operator()(const Type* type);

 private:
  bool (*test_)(const Type&);
  std::pmr::unordered_map<const Type*, bool> known_;
};

/// A change of types that keeps their structure.
class Retyper {
 public:
  Retyper(Shader& shader, Arena& scratch)
      : shader_(shader), scratch_(scratch), types_(&scratch), constants_(&scratch) {}
  virtual ~Retyper() = default;

  const Type* map(const Type* type);
  /// Changes the variables, initializers and derefs of `modes`. The loads and stores are the caller's to adapt.
  bool retype(Modes modes);

 protected:
  /// Called once for each type.
  virtual const Type* convert(const Type* type) = 0;
  /// The value of a constant without elements in its new type.
  virtual const Constant* convert(const Constant& value, const Type* type);
  /// The type with its elements or members mapped.
  const Type* with_mapped_children(const Type* type);

  Shader& shader_;
  Arena& scratch_;

 private:
  const Constant* map(const Constant* value, const Type* type);
  bool retype(Variable& variable, Modes modes);
  const Type* new_type(const Instr& deref, Modes modes);

  std::pmr::unordered_map<const Type*, const Type*> types_;
  std::pmr::map<std::pair<const Constant*, const Type*>, const Constant*> constants_;
};

/// Whether a variable's type has no bytes that a pointer could reach, as with an image or a ray query.
bool is_opaque(const Type& type);

/// Turns the locals that have bytes into variables of Mode::shader_temp with offsets. Their derefs keep their mode, so
/// the caller must lower them.
bool place_locals(Shader& shader);

/// The end of the last variable of a mode that has an offset.
uint32_t placed_size(const Shader& shader, Mode mode);

}  // namespace spinir::nir
