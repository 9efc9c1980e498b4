// Offers the validator random instructions of every op. Each op must be accepted in some form, and survive each form.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "nir/validate/rules.h"
#include "round_trip.h"
#include "spinir/nir/text.h"

namespace spinir::nir {
namespace {

constexpr std::string_view kSurroundings = R"(
decl_const uint $open = spec(id=0)
decl_var shared uint number
decl_var ssbo uint[] numbers
decl_type Pair = struct { uint a, uint b }
decl_var shared Pair pair
decl_var uniform image<base=float32, dim=d1> picture
decl_var uniform sampler filter
decl_var uniform sampled_image<image<base=float32, dim=d1>> texture
decl_var uniform acceleration_structure scene
decl_var uniform buffer<mode=ssbo> descriptor
decl_var shader_temp ray_query query
decl_var shader_temp cooperative_matrix<uint, rows=8, columns=8, scope=3, use=0> matrix
decl_var node_payload payload_array<uint> payloads
decl_function two (uint, uint) -> uint
decl_function three (uint, uint, uint) -> uint
decl_function f (uint)
impl f {
    32 %register = @decl_reg
})";

template <class Items>
auto pick(std::mt19937& random, const Items& items) {
  return items[random() % std::size(items)];
}

class RandomInstrs {
 public:
  RandomInstrs() : shader_(parse(kSurroundings)), function_(*shader_->functions.back()) {
    for (Variable* variable : shader_->variables) {
      Instr* deref = add(Op::deref_var, Shape::pointer(variable->mode), 2);
      deref->set_type(variable->type);
      deref->refs()[1] = variable;
      derefs_.push_back(deref);
    }
    for (const unsigned bits : {1, 8, 16, 32, 64}) {
      for (const unsigned components : {1, 2, 3, 4, 8, 16})
        values_.push_back(add(Op::undefined, {bits, components}, 0));
    }
  }

  const Shader& shader() const { return *shader_; }

  // Keeps the instruction if its op's rules allow it.
  bool try_to_add(Op op) {
    const OpInfo& info = op_info(op);
    usual_ = random_() % 2 == 0 ? Shape(32) : pick(random_, values_)->shape;
    deref_ = pick(random_, derefs_);
    const Shape shape = info.dest.kind == OperandKind::none ? Shape{} : operand(info.dest)->shape;
    const uint32_t num_srcs = info.num_srcs + (has(info.properties, OpProperty::variadic) ? random_() % 5 : 0);
    Instr* instr = function_.create_instr(op, shape, num_srcs, payload_words(op, shape, num_srcs));
    for (unsigned i = 0; i < num_srcs; ++i)
      instr->srcs()[i] = operand(i < info.num_srcs ? info.srcs[i] : OperandRule{});
    if (op == Op::load_reg || op == Op::store_reg) instr->srcs().back() = function_.first_block->first;
    fill_payload(*instr);
    instr->flags = static_cast<InstrFlags>(random_()) & info.flags;
    try {
      check_layout(*instr);
      check_instr(function_, *instr);
    } catch (const Error&) {
      return false;
    }
    function_.first_block->insert(instr);
    return true;
  }

 private:
  Instr* add(Op op, Shape shape, unsigned words) {
    Instr* instr = function_.create_instr(op, shape, 0, words);
    function_.first_block->insert(instr);
    return instr;
  }

  // Operands mostly agree with one another, or few instructions would pass.
  Def* operand(OperandRule rule) {
    const bool strays = random_() % 3 == 0;
    if (rule.kind == OperandKind::ptr || rule.kind == OperandKind::deref)
      return strays ? pick(random_, derefs_) : deref_;
    const Shape wanted(rule.bits != 0 ? rule.bits : usual_.bits,
                       rule.components != 0 ? rule.components : usual_.components);
    const auto found = std::ranges::find(values_, wanted, &Def::shape);
    return found != values_.end() ? *found : values_[0];
  }

  void fill_payload(Instr& instr) {
    const OpInfo& info = instr.info();
    std::ranges::fill(instr.payload(), 0);
    for (unsigned i = 0; i < info.num_refs; ++i) instr.refs()[i] = const_cast<void*>(ref(info.refs[i]));
    for (unsigned i = 0; i < info.num_indices; ++i) instr.indices()[i] = index(info.indices[i]);
    if (info.kind != OpKind::tex || instr.num_srcs == 0) return;
    instr.srcs()[0] = deref_;
    using enum TexSrc;
    constexpr std::array kSrcs = {none, coord, coord | bias, coord | lod, coord | ms_index, coord | ddx | ddy};
    instr.indices()[0] = static_cast<uint32_t>(texture_deref | pick(random_, kSrcs));
  }

  const void* ref(RefKind kind) {
    if (kind == RefKind::variable) return deref_->refs()[1];
    if (kind == RefKind::callee) return shader_->functions[random_() % 2];
    if (kind == RefKind::type) return random_() % 2 == 0 ? deref_->type() : pick(random_, derefs_)->type();
    if (random_() % 2 == 0) return shader_->open_constants[0];
    return shader_->add_constant({.type = void_type(), .kind = ConstantKind::string, .text = "%u"});
  }

  uint32_t index(Index which) {
    const IndexInfo info = index_info(which);
    if (info.kind == IndexInfo::op) return static_cast<uint32_t>(random_() % 2 == 0 ? Op::iadd : Op::ineg);
    if (info.kind == IndexInfo::enumerator) return random_() % info.names.size();
    return random_() & bit_mask(info.kind == IndexInfo::flags ? info.names.size() : 1);
  }

  std::mt19937 random_{3};
  ShaderPtr shader_;
  Function& function_;
  std::vector<Def*> derefs_;
  std::vector<Def*> values_;
  Shape usual_;
  Def* deref_ = nullptr;
};

TEST(EveryOp, PassesTheValidatorAndSurvivesEachForm) {
  RandomInstrs instrs;
  for (unsigned number = 0; number < kNumOps; ++number) {
    const auto op = static_cast<Op>(number);
    // A phi needs control flow, and an alias is never valid.
    if (op == Op::phi || op == Op::alias) continue;
    int accepted = 0;
    for (int attempt = 0; accepted < 4 && attempt < (accepted == 0 ? 200'000 : 200); ++attempt)
      accepted += instrs.try_to_add(op) ? 1 : 0;
    EXPECT_NE(accepted, 0) << name_of(op);
  }
  EXPECT_EQ(test::round_trip_fault(instrs.shader()), "");
}

}  // namespace
}  // namespace spinir::nir
