// The rules of SPV_AMDX_shader_enqueue on declarations. Those between nodes are nir::graph's.
#include "vtn/work_graph_rules.h"

#include <algorithm>

#include "mapping/mapping.h"
#include "nir/graph/graph.h"
#include "nir/lower/derefs.h"
#include "spirv/enqueue_revision.h"
#include "vtn/declarations.h"

namespace spinir::vtn {
namespace {

using nir::ExecutionMode;
using spv::Decoration;

constexpr uint32_t kOldestVersion = 0x00010400;
/// NodeOutputPayloadAMDX, which only revision 1 has.
constexpr auto kOutputStorageClass = static_cast<spv::StorageClass>(5076);

bool is_in_payload_memory(spv::Instruction op) {
  return is_variable(op) && op.as<spv::Variable>().storage_class() == spv::StorageClass::NodePayloadAMDX;
}

// Both revisions have one name and one capability, so only their declarations tell them apart.
void refuse_first_revision(Translator& t) {
  spv::Instruction input;
  bool has_array_type = false;
  for (const spv::Instruction op : t.module.declarations()) {
    t.current = op;
    if (op.is<spv::TypePointer>() && op.as<spv::TypePointer>().storage_class() == kOutputStorageClass)
      spv::refuse_first_enqueue_revision("the storage class NodeOutputPayloadAMDX");
    if (op.is<spv::Decorate>() && Decoration{op.words()[2]} == Decoration::PayloadNodeNameAMDX &&
        t.module.definition(op.as<spv::Decorate>().target()).is<spv::Variable>())
      spv::refuse_first_enqueue_revision("a literal PayloadNodeNameAMDX on a variable");
    has_array_type |= op.is<spv::TypeNodePayloadArrayAMDX>();
    if (is_in_payload_memory(op)) input = op;
  }
  t.current = input;
  if (input && !has_array_type) spv::refuse_first_enqueue_revision("an input without OpTypeNodePayloadArrayAMDX");
}

void check_grid_member(Translator& t, spv::Instruction target, const spv::Annotation& annotation) {
  require(target.is<spv::TypeStruct>() && annotation.member < target.as<spv::TypeStruct>().members().size(),
          "PayloadDispatchIndirectAMDX must be on a member of a struct");
  const Type* type = t.type(target.as<spv::TypeStruct>().members()[annotation.member]);
  const bool is_unsigned = type->is_scalar_or_vector() && is_integer(type->base) && !is_signed(type->base);
  require(is_unsigned && type->shape.bits <= 32 && type->shape.components <= 3,
          "PayloadDispatchIndirectAMDX needs one to three unsigned integers of at most 32 bits, not ", type);
}

void check_shared_limits(Translator& t, spv::Instruction target, Id other) {
  require(other != target.result_id() && t.module.definition(other).is<spv::TypeNodePayloadArrayAMDX>(),
          "limits can only be shared with another payload array type");
  require(!t.module.find(other, Decoration::NodeSharesPayloadLimitsWithAMDX),
          "limits cannot be shared with a type that shares another's");
}

void check_decoration(Translator& t, spv::Instruction target, const spv::Annotation& annotation) {
  t.current = annotation.instruction;
  const bool is_whole = annotation.member == spv::Annotation::kWhole;
  if (annotation.kind == Decoration::PayloadDispatchIndirectAMDX) check_grid_member(t, target, annotation);
  if (annotation.kind == Decoration::TrackFinishWritingAMDX)
    require(is_whole && target.is<spv::TypeStruct>(), "TrackFinishWritingAMDX must be on a struct type");
  if (!mapping::to_attribute_key(annotation.kind)) return;
  require(is_whole && target.is<spv::TypeNodePayloadArrayAMDX>(), annotation.kind,
          " must be on an OpTypeNodePayloadArrayAMDX");
  require(annotation.kind == Decoration::PayloadNodeSparseArrayAMDX || annotation.instruction.is<spv::DecorateId>(),
          annotation.kind, " needs OpDecorateId");
  if (annotation.kind == Decoration::NodeSharesPayloadLimitsWithAMDX)
    check_shared_limits(t, target, annotation.value());
}

bool lacks_layout(const Type& type) {
  if (type.is(TypeKind::struct_)) return !type.members.empty() && !has(type.flags, nir::TypeFlags::explicit_layout);
  return (type.is(TypeKind::array) || type.is(TypeKind::matrix)) && type.stride == nir::Number{};
}

bool cannot_be_sent(const Type& type) {
  if (type.is(TypeKind::pointer)) return type.mode != Mode::global;
  return type.base == BaseType::bool_ || type.kind > TypeKind::pointer;
}

class DeclarationRules {
 public:
  explicit DeclarationRules(Translator& t) : t_(t) {}

  void check(spv::Instruction op) {
    if (op.result_id() != 0 && !op.is<spv::DecorationGroup>()) {
      for (const spv::Annotation& annotation : t_.module.annotations(op.result_id()))
        check_decoration(t_, op, annotation);
    }
    t_.current = op;
    if (op.is<spv::TypeNodePayloadArrayAMDX>()) check_array_type(op.result_id());
    if (is_in_payload_memory(op)) check_input(op);
  }

 private:
  void check_array_type(Id id) {
    const Type* type = t_.type(id);
    require(type->attribute(nir::AttributeKey::node_max_payloads), "a payload array type needs NodeMaxPayloadsAMDX");
    require(!cannot_be_sent_(type->element), "a payload can only hold numbers and addresses");
    require(!lacks_layout_(type->element), "a payload must be laid out with Offset, ArrayStride and MatrixStride");
  }

  void check_input(spv::Instruction op) {
    const VariableOperands variable(t_, op);
    require(variable.pointee->is(TypeKind::payload_array), "a node's input must be an OpTypeNodePayloadArrayAMDX");
    require(variable.initializer == 0, "a node's input cannot have an initializer");
  }

  Translator& t_;
  nir::TypeSearch cannot_be_sent_{t_.scratch, cannot_be_sent};
  nir::TypeSearch lacks_layout_{t_.scratch, lacks_layout};
};

void check_mode_form(Translator& t, spv::OpExecutionMode op) {
  t.current = op;
  const auto declared = op.mode().next<spv::ExecutionMode>();
  const auto mode = mapping::to_execution_mode(declared);
  const bool has_ids = mode && nir::graph::is_node_mode(*mode) && mode != ExecutionMode::coalescing;
  require(!has_ids || op.is<spv::ExecutionModeId>(), declared, " needs OpExecutionModeId");
}

void check_modes(const nir::EntryPoint& entry) {
  using enum ExecutionMode;
  for (const nir::ModeSetting& setting : entry.modes) {
    const spv::ExecutionMode mode = mapping::to_spirv_execution_mode(setting.mode).value_or(spv::ExecutionMode{});
    if (setting.mode == coalescing) require(entry.stage == nir::Stage::compute, mode, " is only for GLCompute");
    if (nir::graph::is_node_mode(setting.mode))
      require(entry.stage == nir::Stage::compute || entry.stage == nir::Stage::mesh, mode,
              " is only for GLCompute and MeshEXT");
  }
  const auto declares = [&](ExecutionMode mode) { return entry.find(mode) != nullptr; };
  require(std::ranges::count_if(std::array{coalescing, static_num_workgroups, max_num_workgroups}, declares) <= 1,
          "CoalescingAMDX, StaticNumWorkgroupsAMDX and MaxNumWorkgroupsAMDX exclude one another");
  const nir::ModeSetting* is_entry = entry.find(is_api_entry);
  require(!declares(shares_input_with) || (is_entry && is_entry->operands[0]->value == 0),
          "a node with SharesInputWithAMDX must set IsApiEntryAMDX to false");
  require(std::ranges::count(entry.interface, Mode::node_payload, &nir::Variable::mode) <= 1,
          "a node can have only one input");
}

/// By function, whether a coalescing node can call it.
std::span<bool> find_coalescing_code(Translator& t) {
  const std::span<bool> is_reached = t.scratch.array<bool>(t.shader.num_functions);
  Vector<const nir::Function*> pending(&t.scratch);
  const auto reach = [&](const nir::Function* function) {
    if (!std::exchange(is_reached[function->index], true)) pending.push_back(function);
  };
  for (const nir::EntryPoint* entry : t.shader.entry_points) {
    if (entry->find(ExecutionMode::coalescing)) reach(entry->function);
  }
  const auto caller_of = [](const Translator::Call& call) { return call.caller->index; };
  std::ranges::sort(t.calls, {}, caller_of);
  while (!pending.empty()) {
    const uint32_t caller = pending.back()->index;
    pending.pop_back();
    auto call = std::ranges::lower_bound(t.calls, caller, {}, caller_of);
    for (; call != t.calls.end() && caller_of(*call) == caller; ++call) reach(call->callee);
  }
  return is_reached;
}

}  // namespace

void check_graph_declarations(Translator& t) {
  refuse_first_revision(t);
  t.current = {};
  require(t.module.version() >= kOldestVersion, "SPV_AMDX_shader_enqueue needs SPIR-V 1.4 or later");
  for (const spv::OpExecutionMode op : t.module.execution_modes) check_mode_form(t, op);
  DeclarationRules rules(t);
  for (const spv::Instruction op : t.module.declarations()) rules.check(op);
  t.current = {};
}

void check_graph_nodes(Translator& t) {
  const std::span<bool> is_coalescing = find_coalescing_code(t);
  for (const auto& [start, function] : t.pending_functions) {
    if (!is_coalescing[function->index]) continue;
    for (t.current = start; !t.current.is<spv::FunctionEnd>(); t.current = t.current.next())
      require(!t.current.is<spv::FinishWritingNodePayloadAMDX>(),
              "a coalescing node cannot finish writing its payloads");
  }
  auto next = t.shader.entry_points.begin();
  for (const spv::EntryPointInfo* info : t.chosen_entry_points) {
    t.current = info->instruction;
    check_modes(**next++);
  }
}

}  // namespace spinir::vtn
