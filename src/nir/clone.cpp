#include "spinir/nir/clone.h"

#include <algorithm>

#include "nir/node_map.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

// Copies blocks, constructs and instructions. Refs and locations, which lead out of the function, are the caller's.
class BodyCopy {
 public:
  BodyCopy(const Function& from, Function& to, Arena& scratch)
      : from_(from),
        to_(to),
        blocks_(scratch.array<Block*>(from.num_blocks)),
        defs_(scratch.array<Def*>(from.num_instrs)) {}

  template <class Adopt>
  void run(const Adopt& adopt) {
    for (const Block& block : from_.blocks()) {
      Block& copy = *(blocks_[block.index] = to_.add_block(to_.last_block, copy_of(block.parent), block.arm));
      for (const Instr& instr : block.instrs()) {
        Instr* twin = defs_[instr.index] = to_.copy_instr(instr);
        if (instr.op != Op::phi) remap_srcs(*twin);
        adopt(instr, *twin);
        copy.insert(twin);
      }
      copy_exit(block, copy);
    }
    for (const Block& block : from_.blocks()) link(block, *blocks_[block.index]);
  }

 private:
  // A construct's head comes before all else that names it.
  Construct* copy_of(const Construct* construct) const {
    return construct ? blocks_[construct->head->index]->target : nullptr;
  }

  void remap_srcs(Instr& instr) const {
    for (Def*& src : instr.srcs()) src = defs_[src->index];
  }

  void copy_exit(const Block& block, Block& copy) {
    copy.exit = block.exit;
    copy.slot = block.slot;
    if (block.operand) copy.operand = defs_[block.operand->index];
    if (block.exit == Exit::break_ || block.exit == Exit::continue_) copy.target = copy_of(block.target);
    if (block.exit != Exit::enter) return;
    Arena& arena = to_.shader.arena;
    Construct& construct = *(copy.target = arena.make<Construct>(*block.target));
    construct.head = &copy;
    construct.loop = copy_of(construct.loop);
    construct.arms = arena.copy(construct.arms);
    construct.cases = arena.copy(construct.cases);
    construct.control_values = arena.copy(construct.control_values);
  }

  // Fills in what points ahead.
  void link(const Block& block, Block& copy) {
    copy.num_preds = block.num_preds;
    // Function::add_edge() counts on room up to the next power of two.
    if (block.num_preds > 2) copy.pred_list = to_.shader.arena.array<Block*>(std::bit_ceil(block.num_preds)).data();
    for (uint32_t i = 0; i < block.num_preds; ++i) copy.preds()[i] = blocks_[block.preds()[i]->index];
    for (Instr* phi = copy.first; phi && phi->op == Op::phi; phi = phi->next) remap_srcs(*phi);
    if (block.exit != Exit::enter) return;
    for (Block*& arm : copy.target->arms) arm = blocks_[arm->index];
    copy.target->merge = blocks_[block.target->merge->index];
  }

  const Function& from_;
  Function& to_;
  std::span<Block*> blocks_;
  std::span<Def*> defs_;
};

// A function or variable is declared when it is first reached and filled in later, so that nothing recurses.
class ShaderCopy {
 public:
  ShaderCopy(const Shader& from, Shader& to)
      : from_(from),
        to_(to),
        scratch_(to.memory()),
        body_scratch_(to.memory()),
        nodes_(scratch_),
        variables_(scratch_.array<Variable*>(from.num_variables)),
        functions_(scratch_.array<Function*>(from.num_functions)),
        files_(scratch_.array<uint32_t>(from.files.size() + 1)) {}

  void bind(const Function& original, Function& existing) { functions_[original.index] = &existing; }
  void bind(const Variable& original, Variable& existing) { variables_[original.index] = &existing; }

  const Type* copy(const Type* type) {
    const bool is_shared = !type || (type->kind <= TypeKind::vector && type->stride == Number{});
    return is_shared ? type : copy_node(type).type;
  }
  const Constant* copy(const Constant* constant) { return copy_node(constant).constant; }

  Variable* copy(const Variable* variable) {
    if (!variables_[variable->index]) to_.variables.push_back(declare(*variable));
    return variables_[variable->index];
  }

  Function* copy(const Function* function) {
    if (!functions_[function->index]) {
      Function* twin = to_.add_function(function->name);
      twin->linkage = function->linkage;
      define(*function, *twin);
    }
    return functions_[function->index];
  }

  EntryPoint* copy(const EntryPoint* entry) {
    EntryPoint* twin = to_.add_entry_point(entry->name, entry->stage, copy(entry->function));
    twin->modes = entry->modes;
    for (ModeSetting& setting : twin->modes) {
      for (const Constant*& operand : setting.operands) operand = copy(operand);
    }
    twin->interface = entry->interface;
    for (Variable*& variable : twin->interface) variable = copy(variable);
    return twin;
  }

  uint32_t copy_file(uint32_t file) {
    if (file != 0 && files_[file] == 0) {
      to_.files.push_back(to_.arena.copy(from_.files[file - 1]));
      files_[file] = to_.files.size();
    }
    return files_[file];
  }

  void define(const Function& original, Function& declaration) {
    bind(original, declaration);
    pending_functions_.push_back(&original);
  }

  /// Fills in all that is declared so far, and passes `result` on.
  template <class Result>
  Result finish(Result result) {
    finish();
    return result;
  }

  void finish() {
    // The list grows meanwhile.
    for (size_t i = 0; i < pending_functions_.size(); ++i) fill(*pending_functions_[i]);  // NOLINT
    pending_functions_.clear();
    fill_variables();
  }

 private:
  Variable* declare(const Variable& variable) {
    Variable* twin = variables_[variable.index] = to_.create_variable(variable.mode, nullptr, variable.name);
    twin->linkage = variable.linkage;
    twin->decorations = variable.decorations;
    pending_variables_.push_back(&variable);
    return twin;
  }

  void fill_variables() {
    for (size_t i = 0; i < pending_variables_.size(); ++i) {  // NOLINT
      const Variable& variable = *pending_variables_[i];
      variables_[variable.index]->type = copy(variable.type);
      variables_[variable.index]->initializer = copy(variable.initializer);
    }
    pending_variables_.clear();
  }

  void fill(const Function& function) {
    Function& twin = *functions_[function.index];
    twin.control = function.control;
    twin.return_type = copy(function.return_type);
    twin.params = to_.arena.copy(function.params);
    for (Param& param : twin.params) param = {copy(param.type), to_.arena.copy(param.name), param.decorations};
    twin.locals.reserve(function.locals.size());
    for (const Variable* local : function.locals) twin.locals.push_back(declare(*local));

    body_scratch_.reset();
    BodyCopy(function, twin, body_scratch_).run([&](const Instr& instr, Instr& adopted) {
      void** ref = adopted.refs();
      for_each_ref(instr, [&](auto* target) { *ref++ = const_cast<void*>(static_cast<const void*>(copy(target))); });
      if (Location where = function.location(instr); where != Location{}) {
        where.file = copy_file(where.file);
        twin.set_location(adopted, where);
      }
    });
  }

  Node copy_node(Node root) {
    return nodes_.get(root, [&](Node node) { return node.type ? Node(make(*node.type)) : Node(make(*node.constant)); });
  }

  const Type* make(Type sketch) {
    sketch.element = nodes_[sketch.element].type;
    sketch.length.open = nodes_[sketch.length.open].constant;
    sketch.stride.open = nodes_[sketch.stride.open].constant;
    const std::span<Member> members = scratch_.copy(sketch.members);
    for (Member& member : members) {
      member.type = nodes_[member.type].type;
      member.offset.open = nodes_[member.offset.open].constant;
    }
    const std::span<Attribute> attributes = scratch_.copy(sketch.attributes);
    for (Attribute& attribute : attributes) attribute.value = nodes_[attribute.value].constant;
    sketch.members = members;
    sketch.attributes = attributes;
    return to_.types.intern(sketch);
  }

  const Constant* make(Constant sketch) {
    sketch.type = nodes_[sketch.type].type;
    sketch.operand = nodes_[sketch.operand].type;
    if (sketch.kind == ConstantKind::address) sketch.variable = copy(sketch.variable);
    const std::span<const Constant*> elements = scratch_.copy(sketch.elements);
    for (const Constant*& element : elements) element = nodes_[element].constant;
    sketch.elements = elements;
    return to_.add_constant(sketch);
  }

  const Shader& from_;
  Shader& to_;
  Arena scratch_;
  Arena body_scratch_;
  NodeMap<Node> nodes_;
  std::span<Variable*> variables_;
  std::span<Function*> functions_;
  std::span<uint32_t> files_;
  Vector<const Function*> pending_functions_{&scratch_};
  Vector<const Variable*> pending_variables_{&scratch_};
};

}  // namespace

ShaderPtr clone(const Shader& shader, Memory* memory) {
  ShaderPtr twin = Shader::create(memory);
  twin->environment = shader.environment;
  twin->vulkan_memory_model = shader.vulkan_memory_model;
  twin->types.pointer_bits = shader.types.pointer_bits;
  // Each list is declared in its own order, ahead of what could reach into it.
  ShaderCopy copier(shader, *twin);
  for (uint32_t file = 1; file <= shader.files.size(); ++file) copier.copy_file(file);
  for (const Variable* variable : shader.variables) copier.copy(variable);
  for (const Function* function : shader.functions) copier.copy(function);
  for (const Constant* constant : shader.open_constants) copier.copy(constant);
  for (const EntryPoint* entry : shader.entry_points) copier.copy(entry);
  copier.finish();
  return twin;
}

struct Cloner::State : ShaderCopy {
  using ShaderCopy::ShaderCopy;
};

Cloner::Cloner(const Shader& from, Shader& to) : memory_(to.memory()) {
  require(from.types.pointer_bits == to.types.pointer_bits, "a shader with ", from.types.pointer_bits,
          "-bit pointers cannot be copied into one with ", to.types.pointer_bits, "-bit pointers");
  state_ = memory_.new_object<State>(from, to);
}

Cloner::~Cloner() { memory_.delete_object(state_); }

void Cloner::bind(const Function& original, Function& existing) { state_->bind(original, existing); }
void Cloner::bind(const Variable& original, Variable& existing) { state_->bind(original, existing); }

Function* Cloner::function(const Function& original) { return state_->finish(state_->copy(&original)); }
Variable* Cloner::variable(const Variable& original) { return state_->finish(state_->copy(&original)); }
EntryPoint* Cloner::entry_point(const EntryPoint& original) { return state_->finish(state_->copy(&original)); }
const Type* Cloner::type(const Type* original) { return state_->finish(state_->copy(original)); }
const Constant* Cloner::constant(const Constant* original) { return state_->finish(state_->copy(original)); }

void Cloner::define(const Function& original, Function& declaration) {
  assert(!declaration.has_body());
  state_->define(original, declaration);
  state_->finish();
}

}  // namespace spinir::nir
