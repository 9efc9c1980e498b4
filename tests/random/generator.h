#pragma once

#include <optional>
#include <span>
#include <utility>

#include "random/rng.h"
#include "random/types.h"

// C++ leaves the order of arguments open, but not that of a braced list. So within one call, only one argument may
// draw a number or emit an instruction, and operands come in braces.
namespace spinir::test::random {

/// Says that a float is a multiple of 2^-fraction and at most 2^magnitude in size. While the two add up to no more than
/// the precision, nothing rounds, however an implementation reorders or fuses the arithmetic.
struct Range {
  uint32_t magnitude = 0;
  uint32_t fraction = 0;
};

/// The range of the floats in memory, composites, phis and calls.
Range tame_range(uint32_t bits);
/// The bits of a random float in that range.
uint64_t tame_float(Rng& rng, uint32_t bits);
/// The bits of a number that the format holds exactly.
uint64_t float_bits(double number, uint32_t bits);

/// Whether `part` is `whole` or lies within it.
bool contains(const Type* whole, const Type* part);

struct Value {
  Id id = 0;  ///< Zero if a way of making a value did not apply.
  const Type* type = nullptr;
  Range range{};
};

/// Memory that no other invocation writes, nor reads if it is writable. It is always initialised.
struct Place {
  Id pointer = 0;
  const Type* type = nullptr;
  StorageClass storage = StorageClass::Function;
  bool is_writable = true;
  bool is_variable = false;  ///< The whole of a local variable.
};

/// What dominates a point of the program.
struct Scope {
  std::vector<Value> values;
  std::vector<Place> places;
};

struct Phi {
  Value value;
  Words incoming{};
};

struct Block {
  Id label = 0;
  std::vector<Phi> phis{};
  Words words{};
  std::optional<Scope> scope{};  ///< What all edges so far have in common.
  bool ends_switch = false;
};

struct Function {
  Id id = 0;
  const Type* result = nullptr;
  std::vector<Value> values{};    ///< Parameters.
  std::vector<Place> pointers{};  ///< The parameters after those.
  bool returns_hash = false;      ///< Otherwise it adds to a hash that its last pointer gives.
  uint32_t cost = 0;              ///< A bound on the statements that one call runs.
};

/// The function being written.
struct Body {
  Function function{};
  bool is_entry_point = false;
  bool may_return = true;
  bool is_continuing = false;  ///< In a continue construct, where no path may end.
  Words variables{};
  std::deque<Block> blocks{};
  std::vector<Block*> order{};
  Block* block = nullptr;
  Scope scope{};
  Place hash{};                 ///< Sums up the values that were observed.
  std::vector<Block*> exits{};  ///< Where a break or a continue can go.
  uint32_t nesting = 0;
  uint32_t repeats = 1;  ///< How often the current block can run in one call.
  int statements = 0;    ///< How many are still wanted.
};

/// A loop counter, which reaches `end` after a known number of steps.
struct Counter {
  const Type* type = nullptr;
  Id step = 0;
  Id first = 0;
  Id end = 0;
  Op test = Op::INotEqual;  ///< Holds between the counter and `end` until then.
  Op negation = Op::IEqual;
  uint32_t max_steps = 0;
  std::optional<Place> variable{};  ///< Otherwise it is a phi.
};

class Generator {
 public:
  Generator(Flavour flavour, uint64_t seed);
  Program generate();

 private:
  struct Maker {
    uint32_t weight;
    Value (Generator::*make)(const Type*);
  };
  struct Recipe {
    Op op;
    Words operands;
  };

  static constexpr uint32_t kMaxDepth = 3;
  static constexpr uint32_t kMaxCost = 600;
  static constexpr uint32_t kMaxInvocations = 8;  ///< In a workgroup.
  static constexpr uint32_t kCounters = 7;

  bool is_kernel() const { return program_.flavour == Flavour::kernel; }

  // module.cpp
  void write_preamble();
  void choose_types();
  const Type* some_basic_type();
  const Type* some_type();
  const Type* some_aggregate(bool for_buffer);
  const Type* some_structure(bool for_buffer);
  const Type* some_integer(uint32_t width = 1);
  const Type* some_real(uint32_t width = 1);
  void declare_spec_constants();
  Id spec_constant(uint32_t preset, uint32_t chosen);
  Id global(StorageClass storage, Id pointee, Id initializer = 0);
  void declare_globals();

  // interface.cpp
  void add_buffer(const Type* element, uint32_t count);
  void plan_launch();
  Id builtin(spv::BuiltIn which, const Type* type);
  Value read_id(spv::BuiltIn which, uint32_t axis);
  Id invocation_number();
  Place bind(uint32_t slot, const Type* element, Id index);
  Id read_parameter();
  void open_buffers();
  void open_shared_memory();

  // functions.cpp
  void begin_function();
  void end_function(const Words& parameter_types, const Words& parameters);
  void write_helper();
  void write_entry_point();
  void return_();
  Id pointer_argument(const Place& parameter, const Words& earlier);
  void call();

  // values.cpp
  void emit(Op op, const Words& operands);
  Id emit(Op op, Id type, const Words& operands);
  Value compute(Op op, const Type* type, const Words& operands, Range range = {});
  template <class Glsl, class OpenCl>
  Value extended(Glsl in_shader, OpenCl in_kernel, const Type* type, const Words& operands, Range range = {}) {
    const Words head = {extended_set_, is_kernel() ? word(in_kernel) : word(in_shader)};
    return compute(Op::ExtInst, type, head + operands, range);
  }
  Value keep(Value value);
  Id splat(const Type* type, uint64_t bits);
  Id number(uint32_t value) { return splat(uint_, value); }
  uint64_t some_bits(uint32_t bits);
  Value constant(const Type* type);
  Value reuse(const Type* type);
  Value repeat(const Type* type);
  Value leaf(const Type* type);
  Value value(const Type* type);
  Id operand(const Type* type) { return tame(value(type)).id; }
  Id index_below(uint32_t bound);
  Value make_one_of(std::span<const Maker> makers, const Type* type);
  Value select(const Type* type);

  // integers.cpp
  Value integer(const Type* type);
  Value integer_arithmetic(const Type* type);
  Value integer_unary(const Type* type);
  Value shift(const Type* type);
  Value quotient(const Type* type);
  Value extreme(const Type* type);
  Value shader_bits(const Type* type);
  Value shader_wide_arithmetic(const Type* type);
  Value kernel_function(const Type* type);
  Value resize(Value from, const Type* type, bool is_signed = false);
  Value integer_conversion(const Type* type);
  Value bitcast(const Type* type);
  Value boolean(const Type* type);
  Value integer_comparison(const Type* type);
  Value logic(const Type* type);

  // floats.cpp
  Id real_constant(const Type* type, double number) { return splat(type, float_bits(number, type->bits)); }
  Value confine(Value value, Range range);
  Value tame(Value value);
  Value factor(const Type* type);
  Value real(const Type* type);
  Value real_arithmetic(const Type* type);
  Value real_unary(const Type* type);
  Value real_extreme(const Type* type);
  Value real_conversion(const Type* type);
  Value vector_product(const Type* type);
  Value matrix_product(const Type* type);
  Value real_to_integer(const Type* type);
  Value real_comparison(const Type* type);

  // composites.cpp
  Words path_to(const Type* whole, const Type* part);
  const Type* some_part(const Type* whole);
  Value extract(const Type* type);
  Value composite(const Type* type);
  Value construct(const Type* type);
  Value insert(const Type* type);
  Value shuffle(const Type* type);
  Value transpose(const Type* type);
  void observe(Value value);

  // memory.cpp
  Place local(const Type* type, Id initializer = 0);
  Place initialized_local(const Type* type);
  Place descend(const Place& root, const Words& path);
  std::optional<Place> find_place(const Type* type, bool to_write);
  Place some_place(bool to_write);
  Value read(const Place& place);
  void write(const Place& place, Id value);
  Value load(const Type* type);
  void store();
  void copy();
  void declare_local();
  Place to_generic(const Place& place);
  Place either_pointer(const Place& place);
  Place offset_pointer(const Place& place);
  void derive_pointer();
  void own_atomic();
  void count();
  void exchange();

  // statements.cpp
  Block* new_block(uint32_t max_phis = 0);
  void link(Block* target);
  void jump(Block* target);
  void open(Block* block);
  void branch(Id condition, Block* taken, Block* other, Block* merge = nullptr);
  void statements(uint32_t most);
  void observe_phis();
  void observe_something();
  void leave();
  void end_arm(Block* next, bool may_leave);
  void conditional_exit();
  void if_();
  void switch_();

  // loops.cpp
  Counter plan_counter(bool runs_once, bool is_uniform);
  void test_counter(const Counter& counter, Id current, Block* again, Block* done, const Words& merge);
  void declare_loop(const Words& merge);
  Id advance(const Counter& counter, Value phi);
  void close_loop(const Counter& counter, Id next, Block* header, Block* merge, bool is_reached);
  void loop() { counted_loop(false); }
  void counted_loop(bool has_barriers);
  void graph();
  void dispatch(Id choice, const std::vector<Block*>& targets);

  Rng rng_;
  Program program_;
  Writer writer_;
  Types types_;
  const Type* uint_;
  Id extended_set_ = 0;
  Words interface_;
  std::vector<const Type*> palette_;  ///< The few types that a program favours, so that values meet.
  std::map<Id, Recipe> recipes_;      ///< Of the instructions that can be written again.
  Scope globals_;
  std::vector<Function> helpers_;
  Body body_;
  uint32_t depth_ = 0;  ///< Of the expression being written.

  // What the entry point reaches.
  const Type* input_type_ = nullptr;
  const Type* state_type_ = nullptr;
  std::map<spv::BuiltIn, Id> builtins_;
  Words argument_types_, arguments_;
  Id local_index_ = 0;
  Place output_, counters_, tile_, shared_counter_;
};

}  // namespace spinir::test::random
