// Images and samplers as values.
#include "backend/ptx/parameters.h"
#include "nir/lower/derefs.h"
#include "nir/lower/kernel_arguments.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

constexpr Shape kHandle = Shape::pointer(Mode::uniform);
constexpr unsigned kLongestChain = 64;

class HandlesToNumbers final : public Retyper {
 public:
  using Retyper::Retyper;

 private:
  const Type* convert(const Type* type) override {
    return type->shape == kHandle ? scalar_type(BaseType::uint64) : with_mapped_children(type);
  }
};

Def* make_handle(Builder& b, Def* offset, DescriptorKind kind) {
  Def* sampler = kind == DescriptorKind::sampled_image ? b.iadd(offset, b.imm32(sizeof(ImageDescriptor))) : offset;
  return b.int_to_ptr(kHandle, b.pack_64_2x32(b.vec({offset, sampler})));
}

/// For a deref that has come down to one image or sampler of a variable.
Def* handle_of_element(Builder& b, const Def* deref, DescriptorKind kind, Parameters& parameters) {
  Def* element = b.imm32(0);
  uint32_t stride = 1;
  for (unsigned i = 0; i < kLongestChain && (deref->op == Op::deref_array || deref->op == Op::deref_cast); ++i) {
    if (deref->op == Op::deref_array) {
      Def* index = b.u2u(deref->src(1), 32);
      element = b.iadd(element, b.imul(index, b.imm32(stride)));
      stride *= deref->src(0)->type()->length.value;
    }
    deref = deref->src(0);
  }
  const auto* root = deref->try_as<DerefVar>();
  if (!root) refuse("an array of images or samplers that is no variable");
  return make_handle(b, parameters.find(b, *root->variable(), element), kind);
}

/// Afterwards every handle comes from an int_to_ptr.
Def* lower_origin(Builder& b, const Instr& instr, Parameters& parameters) {
  if (instr.shape != kHandle) return nullptr;
  if (instr.op == Op::int_to_ptr) refuse("an image or a sampler that is made from an integer");
  if (instr.op == Op::load_param && &b.function() == b.shader().entry_point().function) {
    const Slot slot = parameters.launch.arguments[instr.as<LoadParam>().param_idx()].slot;
    return make_handle(b, b.imm32(slot.offset), DescriptorKind::image);
  }
  if (instr.op != Op::deref_var && instr.op != Op::deref_array) return nullptr;
  const std::optional<DescriptorKind> kind = kind_of_handle(*instr.type());
  return kind ? handle_of_element(b, &instr, *kind, parameters) : nullptr;
}

Def* lower_use(Builder& b, Instr& instr) {
  const bool is_of_number = instr.num_srcs != 0 && !instr.src(0)->shape.is_pointer();
  if (is_of_number && instr.op == Op::ptr_to_int) return b.u2u(instr.src(0), instr.bit_size());
  if (is_of_number && instr.op == Op::ptr_equal) return b.ieq(instr.src(0), instr.src(1));
  if (instr.shape != kHandle) return nullptr;
  if (instr.op == Op::null_ptr) return b.imm(64, 0);
  if (is_of_number && (instr.op == Op::int_to_ptr || instr.op == Op::deref_cast || instr.op == Op::load_deref))
    return instr.src(0);
  if (instr.op == Op::deref_sampled_image) {
    Def* image = b.unpack_64_2x32(instr.src(0));
    return b.pack_64_2x32(b.vec({{image, 0}, {b.unpack_64_2x32(instr.src(1)), 1}}));
  }
  if (instr.is_deref()) refuse("a pointer to ", instr.type(), " in uniform memory");
  instr.shape = 64;
  return &instr;
}

void retype(Shader& shader) {
  Arena scratch(shader.memory());
  HandlesToNumbers numbers(shader, scratch);
  numbers.retype({Mode::function_temp, Mode::shader_temp, Mode::generic});
  for (Function* function : shader.functions) {
    if (function == shader.entry_point().function) continue;
    function->return_type = numbers.map(function->return_type);
    for (Param& param : function->params) {
      if (param.type->shape == kHandle) param = {numbers.map(param.type), param.name};
    }
  }
}

}  // namespace

void lower_handles(Shader& shader, Parameters& parameters) {
  bool has_handles = false;
  for_each_instr(shader, [&](const Instr& instr) { has_handles |= instr.shape == kHandle; });
  if (!has_handles) return;
  prepare_kernel_arguments(shader, {});
  lower_var_copies(shader, {Mode::uniform});
  remove_dead_derefs(shader);
  rewrite(shader, [&](Builder& b, Instr& instr) -> Def* { return lower_origin(b, instr, parameters); });
  remove_dead_derefs(shader);
  rewrite(shader, [](Builder& b, Instr& instr) -> Def* { return lower_use(b, instr); });
  retype(shader);
}

}  // namespace spinir::backend::ptx
