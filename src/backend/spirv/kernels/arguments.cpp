// A kernel's arguments are push constants if they fit, and otherwise all in one uniform buffer.

#include <algorithm>

#include "backend/spirv/kernels/cells.h"
#include "backend/spirv/kernels/lowering.h"
#include "nir/lower/derefs.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::spirv::kernels {

using namespace nir;
using namespace formula;  // NOLINT(google-build-using-namespace)

namespace {

// The least maxUniformBufferRange.
constexpr uint32_t kMostUniformBytes = 16384;

/// Something that a launch writes for one argument.
struct Item {
  Kind as_push_constant;
  Kind in_buffer;
  uint32_t ordinal;
  uint32_t size;
  uint32_t align;
};

/// What a kernel reads of an argument, and where that is.
struct Input {
  bool is_read = false;  ///< At kChannelOrderOffset, or anywhere if it is no image.
  bool type_is_read = false;
  bool is_pushed = true;
  uint32_t offset = 0;
};

Variable* add_block(Shader& shader, Mode mode, uint32_t cell_size, uint32_t size) {
  const Number length{(size + cell_size - 1) / cell_size};
  const Member member{shader.types.array(cell_type(cell_size), length, {cell_size})};
  const Type* type = shader.types.intern(
      {.kind = TypeKind::struct_, .flags = TypeFlags::block | TypeFlags::explicit_layout, .members = {&member, 1}});
  return shader.add_variable(mode, type, mode == Mode::ubo ? "arguments" : "push_constants");
}

class ArgumentLowering {
 public:
  ArgumentLowering(Shader& shader, const Module& module, spv::clspv::Kernel& kernel)
      : shader_(shader),
        function_(*shader.entry_point().function),
        module_(module),
        kernel_(kernel),
        binding_(next_binding(kernel)),
        push_size_(module.push_size) {}

  void run() {
    for_each_instr(shader_, [&](const Instr& instr) { note_use(instr); });
    for (uint32_t i = 0; i < inputs_.size(); ++i) list_items(i);
    // The widest come first, so that little is lost to padding.
    std::ranges::stable_sort(items_, std::greater(), &Item::align);
    uint64_t end = push_size_;
    for (const Item& item : items_) end = align_up(end, item.align) + item.size;
    uses_buffer_ |= align_up(end, kWordSize) > module_.target.push_constant_size;
    for (const Item& item : items_) place(item);

    if (push_size_ != 0) pushed_ = add_block(shader_, Mode::push_const, kWordSize, push_size_);
    if (buffer_size_ != 0) {
      buffer_ = add_block(shader_, Mode::ubo, kWidestAccess, buffer_size_);
      buffer_->decorations.set(Field::descriptor_set, 0);
      buffer_->decorations.set(Field::binding, binding_);
    }
    rewrite(shader_, [&](Builder& b, Instr& instr) -> Def* { return lower(b, instr); });
    function_.params = {};
    std::ranges::stable_sort(kernel_.records, {}, &Record::ordinal);
  }

 private:
  void note_use(const Instr& instr) {
    const auto* load = instr.try_as<LoadKernelInput>();
    if (!load) return;
    Input& input = inputs_[load->param_idx()];
    const std::optional<uint64_t> offset = load->offset()->as_constant();
    const bool is_image = function_.params[load->param_idx()].type->is(TypeKind::image);
    (is_image && offset == kChannelTypeOffset ? input.type_is_read : input.is_read) = true;
    // An index into push constants must be uniform.
    uses_buffer_ |= !offset;
  }

  void list_items(uint32_t ordinal) {
    const Type* type = function_.params[ordinal].type;
    const Input& input = inputs_[ordinal];
    const auto add = [&](Kind pushed, Kind in_buffer, uint32_t size = kWordSize, uint32_t align = kWordSize) {
      items_.push_back({pushed, in_buffer, ordinal, size, std::clamp(align, kWordSize, kWidestAccess)});
    };
    if (type->is(TypeKind::image)) {
      if (input.is_read || input.type_is_read)
        add(Kind::image_channel_order_push_constant, Kind::image_channel_order_uniform);
      if (input.type_is_read) add(Kind::image_channel_data_type_push_constant, Kind::image_channel_data_type_uniform);
    } else if (type->is(TypeKind::sampler)) {
      if (input.is_read) add(Kind::normalized_sampler_mask_push_constant, Kind::normalized_sampler_mask_push_constant);
    } else if (type->is_scalar_or_vector() || (type->mode == Mode::function_temp && type->element)) {
      const Type* value = type->is_scalar_or_vector() ? type : type->element;
      add(Kind::argument_pod_push_constant, Kind::argument_pod_uniform, value->size, value->align);
    } else if (type->mode == Mode::global || type->mode == Mode::constant) {
      add(Kind::argument_pointer_push_constant, Kind::argument_pointer_uniform, kAddressSize, kAddressSize);
    } else if (type->mode != Mode::shared) {
      refuse("argument ", ordinal, " of a kernel cannot be ", type);
    }
  }

  void place(const Item& item) {
    const Kind kind = uses_buffer_ ? item.in_buffer : item.as_push_constant;
    const bool is_pushed = kind == item.as_push_constant;
    uint32_t& end = is_pushed ? push_size_ : buffer_size_;
    const uint32_t most = is_pushed ? module_.target.push_constant_size : kMostUniformBytes;
    const uint32_t offset = align_up(end, item.align);
    if (uint64_t{offset} + item.size > most)
      fail(ErrorCode::limit, "the kernel's ", is_pushed ? "push constants" : "arguments", " take more than ", most,
           " bytes");
    end = offset + item.size;

    Record& record = add_argument(kernel_, kind, function_, item.ordinal);
    record.binding = is_pushed ? 0 : binding_;
    record.offset = offset;
    record.size = item.size;
    // An image's channel type follows its order.
    if (item.as_push_constant == Kind::image_channel_data_type_push_constant) return;
    inputs_[item.ordinal].is_pushed = is_pushed;
    inputs_[item.ordinal].offset = offset;
  }

  static Def* read(Builder& b, Variable* block, const Instr& load, const Var& offset) {
    const auto word = [&](Def* index) {
      Def* array = b.deref_struct(b.deref_var(block), 0);
      if (block->mode == Mode::push_const) return b.deref_array(array, index);
      Def* row = b.deref_array(array, Var(ushr(Var(b, index), 2)).def());
      return b.deref_array(row, Var(Var(b, index) & 3).def());
    };
    return Cells(b, kWordSize, word).lower(load, offset.def());
  }

  Def* lower(Builder& b, Instr& instr) {
    if (instr.op == Op::load_push_constant) return read(b, pushed_, instr, {b, instr.src(0)});
    if (const auto* load = instr.try_as<LoadKernelInput>()) {
      const Input& input = inputs_[load->param_idx()];
      Variable* block = input.is_pushed ? pushed_ : buffer_;
      return block ? read(b, block, instr, iadd(Var(b, load->offset()), input.offset)) : b.undef(instr.shape);
    }
    return nullptr;
  }

  Shader& shader_;
  Function& function_;
  const Module& module_;
  spv::clspv::Kernel& kernel_;
  uint32_t binding_;
  uint32_t push_size_;
  uint32_t buffer_size_ = 0;
  bool uses_buffer_ = false;
  Vector<Input> inputs_{function_.params.size(), shader_.memory()};
  Vector<Item> items_{shader_.memory()};
  Variable* pushed_ = nullptr;
  Variable* buffer_ = nullptr;
};

Def* read_as_input(Builder& b, const LoadParam& load) {
  if (load.shape.is_pointer()) refuse("argument ", load.param_idx(), " of the kernel is used as Vulkan cannot use it");
  const Shape stored(std::max(load.bit_size(), 8U), load.num_components());
  const Var value(b, b.load_kernel_input(stored, b.imm32(0), {.align = kWordSize, .param_idx = load.param_idx()}));
  return (load.bit_size() == 1 ? Var(ine(value, 0)) : value).def();
}

}  // namespace

Record& add_argument(spv::clspv::Kernel& kernel, Kind kind, const Function& function, uint32_t ordinal) {
  Record& record = kernel.records.emplace_back(Record{kind, ordinal});
  const std::string_view name = function.params[ordinal].name;
  if (is_argument(kind) && !name.empty()) record.info = {std::string(name)};
  return record;
}

uint32_t next_binding(const spv::clspv::Kernel& kernel) {
  return std::ranges::count_if(kernel.records, [](const Record& one) { return one.kind != Kind::argument_workgroup; });
}

void lower_arguments(Shader& shader, const Module& module, spv::clspv::Kernel& kernel) {
  rewrite(shader, [](Builder& b, LoadParam& load) -> Def* { return read_as_input(b, load); });
  ArgumentLowering(shader, module, kernel).run();
}

}  // namespace spinir::backend::spirv::kernels
