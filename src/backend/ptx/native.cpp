#include "backend/ptx/native.h"

namespace spinir::backend::ptx {

using namespace nir;

Def* Natives::emit(Builder& b, std::string_view text, Shape result, std::initializer_list<Def*> operands) {
  auto found = functions_.find(text);
  if (found == functions_.end()) {
    const auto type_of = [&](Shape shape) {
      if (shape.empty()) return void_type();
      return shape.is_pointer() ? shader_.types.pointer(shape.mode())
                                : vector_type(integer_type(shape.bits), shape.components);
    };
    Vector<Param> params(shader_.memory());
    for (const Def* operand : operands) params.push_back({type_of(operand->shape)});
    Function* function = shader_.add_function(text, params, type_of(result));
    function->linkage = Linkage::import_;
    found = functions_.emplace(function->name, function).first;
  }
  return b.call(found->second, std::span(operands));
}

}  // namespace spinir::backend::ptx
