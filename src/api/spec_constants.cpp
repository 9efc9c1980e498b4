#include "api/spec_constants.h"

#include "spinir/nir/type.h"

namespace spinir::api {
namespace {

nir::BaseType float_type(spv::TypeFloat type) {
  const auto encoding = type.floating_point_encoding();
  if (encoding == spv::FPEncoding::BFloat16KHR) return nir::BaseType::bfloat16;
  if (encoding == spv::FPEncoding::Float8E4M3EXT) return nir::BaseType::e4m3fn;
  if (encoding == spv::FPEncoding::Float8E5M2EXT) return nir::BaseType::e5m2;
  const uint32_t bits = type.width();
  require(bits == 16 || bits == 32 || bits == 64, "a float cannot have ", bits, " bits");
  return nir::float_type(bits);
}

nir::BaseType scalar_type(spv::Instruction type) {
  if (type.is<spv::TypeBool>()) return nir::BaseType::bool_;
  if (type.is<spv::TypeFloat>()) return float_type(type.as<spv::TypeFloat>());
  require(type.is<spv::TypeInt>(), "%", type.result_id(), " is not a scalar type");
  const uint32_t bits = type.as<spv::TypeInt>().width();
  require(bits == 8 || bits == 16 || bits == 32 || bits == 64, "an integer cannot have ", bits, " bits");
  return nir::integer_type(bits, type.as<spv::TypeInt>().signedness() != 0);
}

}  // namespace

Vector<SpecConstant> spec_constants(const spv::Module& module, Memory* memory) {
  Vector<SpecConstant> constants(memory);
  for (const spv::Instruction at : module.declarations()) {
    if (!at.is<spv::SpecConstant>() && !at.is<spv::SpecConstantTrue>() && !at.is<spv::SpecConstantFalse>()) continue;
    const spv::Annotation* id = module.find(at.result_id(), spv::Decoration::SpecId);
    if (!id) continue;
    try {
      constants.push_back(
          {id->value(), scalar_type(module.definition(at.result_type_id())), module.name(at.result_id())});
    } catch (Error& error) {
      error.word_offset = module.offset_of(at);
      throw;
    }
  }
  return constants;
}

}  // namespace spinir::api
