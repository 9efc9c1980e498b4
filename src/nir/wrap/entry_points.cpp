#include <algorithm>

#include "nir/wrap/buffers.h"
#include "nir/wrap/passes.h"
#include "spinir/util/error.h"

namespace spinir::nir::wrap {
namespace {

/// The variables that every entry point has.
struct Frame {
  explicit Frame(Shader& shader) {
    const Type* triple = vector_type(BaseType::uint32, 3);
    position = shader.add_variable(Mode::system, triple, "position");
    position->decorations.builtin = Builtin::global_invocation_id;
    const Member member{.type = triple, .name = "size"};
    grid = shader.add_variable(Mode::push_const, block_type(shader, "grid", {&member, 1}), "grid");
  }

  Variable* position;
  Variable* grid;
};

class Wrapper {
 public:
  Wrapper(Function& wrapped, const Kernel& kernel, EntryPoint& entry)
      : wrapped_(wrapped), kernel_(kernel), entry_(entry), b_(*entry.function), arguments_(wrapped.shader.memory()) {}

  void emit(const Frame& frame) {
    entry_.interface = {frame.position, frame.grid};
    Def* position = b_.load(b_.deref_var(frame.position));
    Def* size = b_.load(b_.deref_struct(b_.deref_var(frame.grid), 0));
    b_.push_if(b_.fold_components(Op::iand, b_.ult(position, size)));
    emit_call(position, linear_index(b_, position, size));
    b_.pop();
    b_.jump_return();
  }

 private:
  Def* element(const Element& of, uint32_t binding, Access access, Def* index) {
    entry_.interface.push_back(add_array_buffer(b_.shader(), of, 0, binding, access));
    return element_at(b_, entry_.interface.back(), index);
  }

  const Param& next_param() const { return wrapped_.params[arguments_.size()]; }
  Def* add_temporary() {
    return arguments_.emplace_back(b_.deref_var(b_.function().add_local(value_type(next_param()))));
  }

  void pass(Def* value) {
    if (next_param().type->is(TypeKind::pointer)) {
      b_.store(add_temporary(), value);
    } else {
      arguments_.push_back(value);
    }
  }

  void emit_call(Def* position, Def* index) {
    Def* returned = returns_by_pointer(wrapped_) ? add_temporary() : nullptr;
    uint32_t binding = kFirstInputBinding;
    for (const Element& input : kernel_.inputs) {
      Def* source = element(input, binding++, Access::readonly, index);
      if (const Type* type = value_type(next_param()); type->is_leaf()) {
        pass(load_stored(b_, source, type));
      } else {
        copy_stored(b_, add_temporary(), source);
      }
    }
    for (const char letter : kernel_.coordinates.value_or(""))
      pass(b_.u2u(b_.channel(position, letter - 'x'), value_type(next_param())->shape.bits));
    Def* result = b_.call(&wrapped_, arguments_);
    if (!kernel_.output) return;
    Def* dest = element(*kernel_.output, kOutputBinding, Access::writeonly, index);
    if (returned) {
      copy_stored(b_, dest, returned);
    } else {
      store_stored(b_, dest, result);
    }
  }

  Function& wrapped_;
  const Kernel& kernel_;
  EntryPoint& entry_;
  Builder b_;
  Vector<Def*> arguments_;
};

}  // namespace

bool add_entry_points(Shader& shader, const Context& context) {
  // The library's own resources could be at the wrapper's bindings, and no host would know to fill them.
  for (Variable* variable : shader.variables) {
    if (variable->mode >= Mode::uniform && variable->mode <= Mode::push_const)
      fail(ErrorCode::unsupported, "a library to wrap cannot have resources of its own, and this has one in ",
           variable->mode);
  }
  shader.entry_points.clear();
  const Frame frame(shader);
  for (const Kernel& kernel : context.kernels) {
    Function& wrapped = function_of(shader, kernel);
    const std::string name = kernel.entry_name();
    EntryPoint& entry = *shader.add_entry_point(name, Stage::compute, shader.add_function(name));
    ModeSetting& size = entry.modes.emplace_back(ModeSetting{ExecutionMode::local_size});
    for (unsigned i = 0; i < 3; ++i)
      size.operands[i] = shader.scalar_constant(BaseType::uint32, kernel.workgroup_size[i]);
    Wrapper(wrapped, kernel, entry).emit(frame);
  }
  for (Function* function : shader.functions) {
    if (function->has_body()) function->linkage = Linkage::internal;
  }
  return true;
}

}  // namespace spinir::nir::wrap
