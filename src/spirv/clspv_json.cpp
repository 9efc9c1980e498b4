#include "spirv/clspv_json.h"

#include "spirv/clspv_table.h"
#include "util/hex.h"
#include "util/json_writer.h"

namespace spinir::spv::clspv {
namespace {

void write(JsonWriter& json, const ArgumentInfo& info) {
  json.open_object();
  json.key("name").string(info.name);
  if (info.type_name) json.key("type_name").string(*info.type_name);
  if (info.address_qualifier) json.key("address_qualifier").number(*info.address_qualifier);
  if (info.access_qualifier) json.key("access_qualifier").number(*info.access_qualifier);
  if (info.type_qualifier) json.key("type_qualifier").number(*info.type_qualifier);
  json.close_object();
}

void write(JsonWriter& json, const Record& record, const Operand& operand) {
  if (operand.member) json.key(operand.name).number(record.*operand.member);
  if (operand.form == Form::text) json.key(operand.name).string(record.text);
  if (operand.form == Form::data) json.key(operand.name).string(to_hex(record.data));
  if (operand.form == Form::info && record.info) write(json.key(operand.name), *record.info);
  if (operand.form != Form::numbers) return;
  json.key(operand.name).open_array();
  for (const uint32_t size : record.argument_sizes) json.number(size);
  json.close_array();
}

void write(JsonWriter& json, const std::vector<Record>& records) {
  json.key("records").open_array();
  for (const Record& record : records) {
    json.open_object();
    json.key("kind").string(name_of(record.kind));
    for (const Operand& operand : layout_of(record.kind).operands) write(json, record, operand);
    json.close_object();
  }
  json.close_array();
}

}  // namespace

std::string to_json(const Reflection& reflection) {
  JsonWriter json;
  json.open_object();
  json.key("kernels").open_array();
  for (const Kernel& kernel : reflection.kernels) {
    json.open_object();
    json.key("name").string(kernel.name);
    json.key("num_arguments").number(kernel.num_arguments);
    json.key("flags").number(kernel.flags);
    json.key("attributes").string(kernel.attributes);
    write(json, kernel.records);
    json.close_object();
  }
  json.close_array();
  write(json, reflection.records);
  json.close_object();
  return json.text();
}

}  // namespace spinir::spv::clspv
