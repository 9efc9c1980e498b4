#pragma once

#include <array>
#include <optional>
#include <unordered_map>

#include "backend/spirv/features.h"
#include "backend/spirv/writer.h"
#include "spinir/nir/shader.h"

namespace spinir::backend::spirv {

using nir::BaseType;
using nir::Constant;
using nir::Mode;
using nir::Type;
using nir::TypeKind;
using spv::StorageClass;

/// Vulkan wants a layout in some memory and forbids it in other memory, so one NIR type has several SPIR-V types.
enum class Form : uint8_t {
  plain,         ///< No decorations at all.
  interface,     ///< Those of inputs and outputs, and as much of a layout as was declared.
  laid_out,      ///< Every offset and stride.
  block,         ///< The same, and the outermost struct is a Block whatever NIR says.
  buffer_block,  ///< Or a BufferBlock.
};
constexpr unsigned kNumForms = 5;

inline bool is_pointer_type(Id type) {
  return type->is(spv::Op::TypePointer) || type->is(spv::Op::TypeUntypedPointerKHR);
}
inline StorageClass storage_of(Id pointer) { return static_cast<StorageClass>(pointer->type->literal(0)); }
/// Null for an untyped pointer.
inline Id pointee_of(Id pointer) { return pointer->type->is(spv::Op::TypePointer) ? pointer->type->arg(1) : nullptr; }

/// The bits of a scalar constant that is not open.
std::optional<uint64_t> constant_bits(Id value);
/// Whether a value is declared outside functions, open or not.
inline bool is_constant(Id value) {
  return (value->op >= spv::Op::ConstantTrue && value->op <= spv::Op::SpecConstantOp) ||
         value->is(spv::Op::ConstantSizeOfEXT);
}

/// Choices that hold for a whole module. The plainer one of each is tried first.
struct Dialect {
  bool operator==(const Dialect&) const = default;

  /// Storage buffers have their own storage class, rather than Uniform with BufferBlock.
  bool storage_buffer_class = false;
  /// Pointers into buffers lose their type where control flow or a call passes them on.
  bool untyped_pointers = false;
};

/// Types and constants, each declared when it is first asked for.
class Declarations {
 public:
  Declarations(const nir::Shader& shader, Writer& writer, Features& features, Dialect dialect, bool names,
               Arena& arena);

  // types.cpp

  Id vector_type(BaseType base, unsigned components = 1) {
    const Id known = vectors_[static_cast<unsigned>(base)][components <= 4 ? components : 0];
    return known ? known : declare_vector(base, components);
  }
  Id void_type() { return writer_.declare(spv::Op::TypeVoid, {}); }
  Id matrix_type(Id column, unsigned columns);
  Id sampled_image_type(Id image) { return writer_.declare(spv::Op::TypeSampledImage, {image}); }
  /// Without decorations.
  Id struct_type(Operands members);
  /// Untyped if `pointee` is null.
  Id pointer_type(StorageClass storage, Id pointee, nir::Number stride = {});
  Id pointer_type(Mode mode, const Type* pointee);
  Id type(const Type* type, Form form = Form::plain);
  /// The type of what a pointer into `mode` points to.
  Id type_in(const Type* pointee, Mode mode) { return type(pointee, form_of(pointee, mode)); }
  Form form_of(const Type* type, Mode mode) const;
  StorageClass storage_class(Mode mode) const;
  /// Where signedness does not matter, the integer that the module is likely to have anyway.
  BaseType any_integer(unsigned bits) const;

  // decorations.cpp

  void decorate(Id target, spv::Decoration decoration, Operands values = {});
  /// Of a variable or parameter, or of a struct's member.
  void decorate(Id target, std::optional<uint32_t> member, const nir::Decorations& decorations);
  void name(Id target, std::string_view text) {
    if (names_) writer_.name(target, text);
  }

  // constants.cpp

  Id scalar(BaseType base, uint64_t bits);
  Id uint32(uint32_t value) { return scalar(BaseType::uint32, value); }
  /// A 32-bit integer of either signedness.
  Id index(uint32_t value) { return scalar(any_integer(32), value); }
  /// The first operand is the type. It is open if any part is.
  Id composite(Operands type_and_parts);
  Id splat(Id scalar, unsigned components);
  Id null(Id type) { return writer_.declare(spv::Op::ConstantNull, {type}); }
  Id undefined(Id type) { return writer_.declare(spv::Op::Undef, {type}); }
  /// A constant in one form of its type. An integer may be asked for in the other signedness.
  Id constant(const Constant& value, Id as_type);
  Id constant(const Constant& value);

  /// Gives the id of a variable whose address is a constant.
  struct Addresses {
    virtual Id address_of(const nir::Variable& variable) = 0;

   protected:
    ~Addresses() = default;
  };
  Addresses* addresses = nullptr;

 private:
  Id declare_vector(BaseType base, unsigned components);
  Id declare_scalar(BaseType base);
  Id declare_type(const Type& type, Form form);
  Id declare_array(const Type& type, Form form);
  Id declare_struct(const Type& type, Form form);
  Id declare_image(const Type& type);
  Id declare_cooperative_matrix(const Type& type);
  Id declare_payload_array(const Type& type);
  const Type* find_node_output(uint64_t number);
  void lay_out(Id target, uint32_t index, const nir::Member& member, Form form);
  void set_stride(Id target, nir::Number stride);
  void annotate(Id target, std::optional<uint32_t> member, spv::Decoration decoration, Operands values);
  void require_for_builtin(nir::Builtin builtin);
  Id open_constant(const Constant& value);
  Id declare_open(const Constant& value);
  Id declare_expression(const Constant& value);
  Id declare_aggregate(const Constant& value, Id as_type);
  Id as_integer(Id value, Id as_type);

  struct Aggregate {
    Id type = nullptr;
    Id value = nullptr;
  };

  const nir::Shader& shader_;
  Writer& writer_;
  Features& features_;
  Arena& arena_;
  Dialect dialect_;
  bool names_;
  bool shared_has_layout_ = false;
  std::array<std::array<Id, 5>, nir::kNumBaseTypes> vectors_{};
  std::pmr::unordered_map<const Type*, std::array<Id, kNumForms>> types_;
  std::pmr::unordered_map<const Constant*, Id> open_;
  std::pmr::unordered_map<const Constant*, Aggregate> aggregates_;
  std::pmr::unordered_map<uint64_t, const Type*> node_outputs_;
};

}  // namespace spinir::backend::spirv
