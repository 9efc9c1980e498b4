#include "spinir/nir/specialize.h"

#include <algorithm>

#include "nir/node_map.h"
#include "nir/validate/rules.h"
#include "spinir/nir/evaluate.h"
#include "spinir/nir/views.h"

namespace spinir::nir {
namespace {

class Specializer {
 public:
  Specializer(Shader& shader, const SpecializeOptions& options)
      : shader_(shader), options_(options), scratch_(shader.memory(), 1024), values_(&scratch_) {
    for (const SpecValue& value : options.values) values_.push_back(&value);
    std::ranges::sort(values_, {}, [](const SpecValue* value) { return std::pair(value->id, value); });
  }

  bool run() {
    for (Constant* constant : shader_.open_constants) update(*constant);
    if (std::erase_if(shader_.open_constants, [](const Constant* constant) { return !constant->is_open(); }) == 0)
      return false;
    fit_variables();
    shader_.types.refresh();
    for (const Function* function : shader_.functions) {
      for (const Block& block : function->blocks()) {
        for (Instr& instr : block.instrs()) update(instr);
      }
    }
    return true;
  }

 private:
  // In place, since types, modes and other constants point at it.
  static void close(Constant& constant, uint64_t bits) {
    const Shape shape = constant.type->shape;
    constant = {.type = constant.type,
                .value = shape.bits == 1 ? uint64_t{bits != 0} : bits & bit_mask(shape.bits),
                .text = ""};
  }

  void update(Constant& constant) {
    if (constant.kind == ConstantKind::expression) {
      constant.value = evaluate(constant);
      if (std::ranges::none_of(constant.elements, &Constant::is_open)) close(constant, constant.value);
    } else if (constant.kind == ConstantKind::size_of) {
      if (const uint32_t size = descriptor_size(options_.descriptor_sizes, *constant.operand)) close(constant, size);
    } else if (constant.type->is(TypeKind::void_)) {
      if (options_.close_rest) constant = {.type = constant.type, .kind = ConstantKind::string, .text = constant.text};
    } else if (const SpecValue* value = find(constant.spec_id)) {
      close(constant, value->bits);
    } else if (options_.close_rest) {
      close(constant, constant.value);
    }
  }

  const SpecValue* find(uint32_t id) const {
    const auto found = std::ranges::lower_bound(values_, id, {}, &SpecValue::id);
    return found != values_.end() && (*found)->id == id ? *found : nullptr;
  }

  // It comes before the types are refreshed, while they still name the constants that their lengths follow.
  void fit_variables() {
    NodeMap<bool> seen(scratch_);
    const auto fit_all = [&](std::span<Variable* const> variables) {
      for (const Variable* variable : variables) {
        for (const Node root : {Node(variable->type), Node(variable->initializer)})
          seen.get(root, [&](Node node) { return fit(node); });
      }
    };
    fit_all(shader_.variables);
    for (const Function* function : shader_.functions) fit_all(function->locals);
  }

  bool fit(Node node) {
    const Type* type = node.type ? node.type : node.constant->type;
    const Constant* length = type->length.open;
    if (!length) return true;
    const int64_t signed_length = sign_extend(length->value, length->type->shape.bits);
    require(!is_signed(length->type->base) || signed_length >= 0, "an array's length is specialised to ",
            signed_length);
    if (node.constant && node.constant->kind == ConstantKind::composite)
      resize(const_cast<Constant&>(*node.constant), length->value);
    return true;
  }

  void resize(Constant& array, uint64_t length) {
    if (length <= array.elements.size()) {
      array.elements = array.elements.first(length);
      return;
    }
    padding_ += length - array.elements.size();
    if (length > kMaxPaddedInitializer || padding_ > kMaxPaddedInitializer)
      fail(ErrorCode::limit, "initializers would be padded past the limit of ", kMaxPaddedInitializer, " elements");
    const std::span<const Constant*> elements = shader_.arena.array<const Constant*>(length);
    std::ranges::fill(elements, shader_.add_constant({.type = array.type->element, .kind = ConstantKind::zero}));
    std::ranges::copy(array.elements, elements.begin());
    array.elements = elements;
  }

  static void update(Instr& instr) {
    if (const auto* load = instr.try_as<LoadSpecConstant>(); load && !load->constant()->is_open()) {
      // Both ops have one word of payload.
      instr.payload()[0] = load->constant()->value;
      instr.op = Op::load_const;
    }
    // Sizes that were open have to agree from now on.
    check_cooperative_matrix_intrinsic(instr);
  }

  Shader& shader_;
  const SpecializeOptions& options_;
  Arena scratch_;
  Vector<const SpecValue*> values_;  // By id, and then in the caller's order.
  uint64_t padding_ = 0;
};

}  // namespace

bool specialize(Shader& shader, const SpecializeOptions& options) {
  return !shader.open_constants.empty() && Specializer(shader, options).run();
}

}  // namespace spinir::nir
