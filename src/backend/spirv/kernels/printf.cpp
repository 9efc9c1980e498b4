// A call claims words of the printf buffer, and writes the id of its format and then its arguments there.

#include <algorithm>
#include <bit>

#include "backend/spirv/kernels/cells.h"
#include "backend/spirv/kernels/lowering.h"
#include "nir/lower/derefs.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::spirv::kernels {

using namespace nir;
using namespace formula;  // NOLINT(google-build-using-namespace)

namespace {

constexpr unsigned kLongestChain = 64;
// Of the comparisons that tell at run time which string a pointer is.
constexpr uint32_t kMostComparisons = 1U << 16;

bool is_string(const Variable* variable) {
  const Type* type = variable->type;
  return is_program_data(*variable) && variable->initializer && type->is(TypeKind::array) &&
         type->element->shape == Shape(8);
}

std::string text_of(const Variable& string, uint64_t start, PrintBudget& budget) {
  budget.spend(string.type->size);
  std::string text(string.type->size, '\0');
  write_constant({reinterpret_cast<uint8_t*>(text.data()), text.size()}, string.type, *string.initializer);
  text.erase(0, start);
  return text.substr(0, text.find('\0'));
}

/// The string that a pointer is known to point to.
std::optional<std::string> literal_at(const Def* pointer, PrintBudget& budget) {
  uint64_t offset = 0;
  for (unsigned i = 0; i < kLongestChain && pointer->is_deref(); ++i, pointer = pointer->src(0)) {
    if (const auto* root = pointer->try_as<DerefVar>())
      return is_string(root->variable()) ? std::optional(text_of(*root->variable(), offset, budget)) : std::nullopt;
    if (pointer->op == Op::deref_cast) continue;
    if (pointer->num_srcs != 2 || pointer->type()->size != 1 || !pointer->src(1)->as_constant()) break;
    offset += sign_extend(pointer->src(1)->value(), pointer->src(1)->bit_size());
  }
  return std::nullopt;
}

/// The last letter of each conversion.
std::string conversions_of(std::string_view format) {
  std::string letters;
  for (size_t at = format.find('%'); at != format.npos; at = format.find('%', at + 1)) {
    at = format.find_first_of("%diouxXfFeEgGaAcsp", at + 1);
    if (at == format.npos) break;
    if (format[at] != '%') letters += format[at];
  }
  return letters;
}

class PrintfLowering {
 public:
  PrintfLowering(Shader& shader, Module& module) : module_(module), strings_(shader.memory()) {
    std::ranges::copy_if(shader.variables, std::back_inserter(strings_), is_string);
  }

  Def* lower(Builder& b, const Printf& call) {
    const std::optional<std::string> format = literal_at(call.format(), module_.print_budget);
    const std::string letters = conversions_of(format.value_or(""));
    Vector<Def*> words(1, b.shader().memory());
    std::vector<uint32_t> sizes;
    for (Def* argument : call.srcs().subspan(1)) {
      if (argument->shape.is_pointer()) {
        const bool is_text =
            format ? sizes.size() < letters.size() && letters[sizes.size()] == 's' : argument->mode() == Mode::constant;
        argument = is_text ? id_of(b, argument, {}) : b.ptr_to_int(64, argument);
      }
      const Vector<Def*> own = words_of(b, argument);
      words.insert(words.end(), own.begin(), own.end());
      sizes.push_back(own.size() * kWordSize);
    }
    words[0] = id_of(b, call.format(), sizes);
    return append(b, words);
  }

 private:
  static Vector<Def*> words_of(Builder& b, Def* value) {
    if (value->bit_size() == 1) value = b.b2i(value, 32);
    Vector<Def*> scalars = components_of(b, value);
    scalars.resize(std::max<size_t>(std::bit_ceil(scalars.size()), 32 / value->bit_size()),
                   b.imm(value->bit_size(), 0));
    return regroup(b, std::move(scalars), 32);
  }

  Def* add_info(Builder& b, std::string text, const std::vector<uint32_t>& sizes) {
    const uint32_t id = module_.next_printf_id++;
    module_.reflection.records.push_back(
        {.kind = Kind::printf_info, .printf_id = id, .text = std::move(text), .argument_sizes = sizes});
    return b.imm32(id);
  }

  Def* id_of(Builder& b, Def* pointer, const std::vector<uint32_t>& sizes) {
    if (std::optional<std::string> text = literal_at(pointer, module_.print_budget))
      return add_info(b, std::move(*text), sizes);
    comparisons_ += strings_.size();
    if (comparisons_ > kMostComparisons)
      fail(ErrorCode::limit, "printf has more choices among strings than the limit of ", kMostComparisons);
    Def* address = b.ptr_to_int(64, pointer);
    Def* id = add_info(b, "", sizes);
    for (Variable* string : strings_) {
      Def* is_this = b.ieq(address, b.ptr_to_int(64, b.deref_var(string)));
      id = b.bcsel(is_this, add_info(b, text_of(*string, 0, module_.print_budget), sizes), id);
    }
    return id;
  }

  // The first word of the buffer counts those after it that have been claimed.
  Def* append(Builder& b, std::span<Def* const> words) const {
    constexpr uint32_t kRoom = kPrintfBufferSize / kWordSize - 1;
    Def* place = b.imm32(module_.offset_of(Kind::printf_buffer_pointer_push_constant));
    const Var buffer(b, b.load_push_constant(64, place, {.align = kWordSize}));
    const Var first(b, b.global_atomic(buffer.def(), b.imm32(words.size()), {AtomicOp::iadd, {}, Scope::device}));
    const Var fits = Alu{Op::ult}(first, kRoom - std::min<uint32_t>(words.size() - 1, kRoom));
    b.push_if(fits.def());
    const Var start = iadd(buffer, imul(first.converted(Op::u2u, 64), kWordSize));
    for (size_t i = 0; i < words.size(); ++i)
      b.store_global(words[i], Var(iadd(start, (i + 1) * kWordSize)).def(), {.write_mask = 1, .align = kWordSize});
    b.pop();
    return Var(isub(fits.converted(Op::b2i, 32), 1)).def();
  }

  Module& module_;
  Vector<Variable*> strings_;
  uint64_t comparisons_ = 0;
};

}  // namespace

void lower_printf(Shader& shader, Module& module, spv::clspv::Kernel& kernel) {
  PrintfLowering lowering(shader, module);
  if (!rewrite(shader, [&](Builder& b, Printf& call) -> Def* { return lowering.lower(b, call); })) return;
  kernel.flags |= spv::clspv::kMayUsePrintf;
  remove_dead_derefs(shader);
}

}  // namespace spinir::backend::spirv::kernels
