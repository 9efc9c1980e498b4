#include "spinir/walk.h"

#include "api/handles.h"
#include "api/options.h"

using namespace spinir;
using namespace spinir::api;

namespace {

template <class Enum>
const char* c_name(Enum value) {
  return c_text(name_of(value));
}

template <class Object>
const Object* reference(const nir::Instr& instr, nir::RefKind kind) {
  for (unsigned i = 0; i < instr.info().num_refs; ++i) {
    if (instr.info().refs[i] == kind) return static_cast<const Object*>(instr.refs()[i]);
  }
  return nullptr;
}

}  // namespace

void spinir_shader_describe(const spinir_shader* shader, spinir_shader_parts* parts) {
  const nir::Shader& it = Ir::object(shader);
  give(parts,
       {0, Ir::list(it.functions.data()), it.functions.size(), Ir::list(it.variables.data()), it.variables.size()});
}

bool spinir_shader_entry_point(const spinir_shader* shader, size_t position, spinir_entry_point_info* info) {
  if (position >= Ir::object(shader).entry_points.size()) return false;
  const nir::EntryPoint& it = *Ir::object(shader).entry_points[position];
  const auto [x, y, z] = it.workgroup_size().value_or(std::array<uint32_t, 3>{});
  return give(info, {0,
                     c_text(it.name),
                     api_stage(it.stage),
                     {x, y, z},
                     Ir::handle(it.function),
                     Ir::list(it.interface.data()),
                     it.interface.size()});
}

void spinir_function_describe(const spinir_function* function, spinir_function_info* info) {
  const nir::Function& it = Ir::object(function);
  give(info, {0, c_text(it.name), Ir::handle(it.return_type), Ir::handle(it.first_block), Ir::list(it.locals.data()),
              it.locals.size(), it.num_blocks, it.num_instrs});
}

bool spinir_function_parameter(const spinir_function* function, size_t position, spinir_member_info* info) {
  const std::span params = Ir::object(function).params;
  return position < params.size() &&
         give(info, {0, c_text(params[position].name), Ir::handle(params[position].type), 0});
}

void spinir_block_describe(const spinir_block* block, spinir_block_info* info) {
  const nir::Block& it = Ir::object(block);
  spinir_block_info whole{};
  whole.index = it.index;
  whole.next = Ir::handle(it.next);
  whole.first_instr = Ir::handle(it.first);
  whole.predecessors = Ir::list(it.pred_list);
  whole.num_predecessors = it.num_preds;
  whole.exit = c_name(it.exit);
  whole.operand = Ir::handle(it.operand);
  whole.successor = Ir::handle(it.successor());
  if (it.exit == nir::Exit::enter) {
    whole.construct = c_name(it.target->kind);
    whole.arms = Ir::list(it.target->arms.data());
    whole.num_arms = it.target->arms.size();
    whole.merge = Ir::handle(it.target->merge);
  }
  give(info, whole);
}

bool spinir_block_case(const spinir_block* block, size_t position, uint64_t* value, uint32_t* arm) {
  const nir::Block& it = Ir::object(block);
  if (it.exit != nir::Exit::enter || position >= it.target->cases.size()) return false;
  *value = it.target->cases[position].value;
  *arm = it.target->cases[position].arm;
  return true;
}

void spinir_instr_describe(const spinir_instr* instr, spinir_instr_info* info) {
  const nir::Instr& it = Ir::object(instr);
  const bool is_pointer = it.shape.is_pointer();
  give(info, {.size = 0,
              .op = c_name(it.op),
              .kind = c_name(it.kind()),
              .index = it.index,
              .bit_size = is_pointer ? 0 : it.bit_size(),
              .num_components = is_pointer ? 0 : it.num_components(),
              .mode = is_pointer ? c_name(it.mode()) : nullptr,
              .next = Ir::handle(it.next),
              .sources = Ir::list(it.srcs().data()),
              .num_sources = it.num_srcs,
              .swizzles = it.kind() == nir::OpKind::alu ? it.payload().data() : nullptr,
              .values = it.op == nir::Op::load_const ? it.payload().data() : nullptr,
              .type = Ir::handle(reference<nir::Type>(it, nir::RefKind::type)),
              .variable = Ir::handle(reference<nir::Variable>(it, nir::RefKind::variable)),
              .callee = Ir::handle(reference<nir::Function>(it, nir::RefKind::callee)),
              .constant = Ir::handle(reference<nir::Constant>(it, nir::RefKind::constant))});
}

void spinir_variable_describe(const spinir_variable* variable, spinir_variable_info* info) {
  const nir::Variable& it = Ir::object(variable);
  give(info, {0, c_text(it.name), c_name(it.mode), it.index, Ir::handle(it.type), Ir::handle(it.initializer)});
}

void spinir_type_describe(const spinir_type* type, spinir_type_info* info) {
  const nir::Type& it = Ir::object(type);
  give(info,
       {0, c_name(it.kind), c_name(it.base), c_text(it.name), it.size, it.align, it.num_children(),
        it.is_indexable() ? it.step() : it.stride.value, Ir::handle(it.is_indexable() ? it.child(0) : it.element)});
}

bool spinir_type_member(const spinir_type* type, size_t position, spinir_member_info* info) {
  if (position >= Ir::object(type).members.size()) return false;
  const nir::Member& it = Ir::object(type).members[position];
  return give(info, {0, c_text(it.name), Ir::handle(it.type), it.offset.value});
}

void spinir_constant_describe(const spinir_constant* constant, spinir_constant_info* info) {
  const nir::Constant& it = Ir::object(constant);
  give(info, {0, c_name(it.kind), Ir::handle(it.type), it.value, it.spec_id, Ir::list(it.elements.data()),
              it.elements.size(), c_text(it.text), Ir::handle(it.variable)});
}
