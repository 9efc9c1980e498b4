#include "nir/wrap/wrap.h"
#include "spinir/nir/type.h"
#include "spinir/util/error.h"
#include "util/hex.h"
#include "util/json_writer.h"

namespace spinir::nir::wrap {
namespace {

void write_buffer(JsonWriter& json, const Element& element, uint32_t set, uint32_t binding) {
  json.open_object();
  json.key("name").string(element.name);
  json.key("type").string(concat(element.type));
  json.key("stride").number(element.stride);
  json.key("set").number(set);
  json.key("binding").number(binding);
  json.close_object();
}

void write(JsonWriter& json, const Kernel& kernel) {
  json.open_object();
  json.key("entry_point").string(kernel.entry_name());
  json.key("coordinates").string(kernel.coordinates.value_or(""));
  json.key("inputs").open_array();
  uint32_t binding = kFirstInputBinding;
  for (const Element& input : kernel.inputs) write_buffer(json, input, 0, binding++);
  json.close_array();
  if (kernel.output) write_buffer(json.key("output"), *kernel.output, 0, kOutputBinding);
  json.close_object();
}

void write(JsonWriter& json, const Global& global) {
  json.open_object();
  json.key("name").string(global.name);
  json.key("type").string(concat(global.type));
  json.key("offset").number(global.offset);
  json.key("exported").boolean(global.is_exported);
  json.close_object();
}

void write(JsonWriter& json, const Allocation& allocation, uint32_t id) {
  json.open_object();
  json.key("name").string(allocation.name);
  json.key("id").number(id);
  if (allocation.element) write_buffer(json.key("elements"), *allocation.element, kAllocationSet, id);
  json.close_object();
}

}  // namespace

std::string to_json(const Context& context) {
  JsonWriter json;
  json.open_object();
  json.key("kernels").open_array();
  for (const Kernel& kernel : context.kernels) write(json, kernel);
  json.close_array();
  json.key("globals").open_array();
  for (const Global& global : context.globals) write(json, global);
  json.close_array();
  json.key("initial_globals").string(to_hex(std::as_bytes(std::span(context.initial_globals))));
  json.key("allocations").open_array();
  for (uint32_t id = 0; id < context.allocations.size(); ++id) write(json, context.allocations[id], id);
  json.close_array();
  json.close_object();
  return json.text();
}

std::vector<std::string> to_strings(const Context& context) {
  std::string offsets = ".rsov.ExportedVars:";
  for (const Global& global : context.globals) offsets += global.is_exported ? concat(global.offset, ";") : "";
  JsonWriter ids;
  ids.open_object();
  ids.key("__RSoV_GA").open_object();
  for (uint32_t id = 0; id < context.allocations.size(); ++id) ids.key(context.allocations[id].name).number(id);
  ids.close_object();
  ids.close_object();
  return {concat(".rsov.GlobalSize:", context.initial_globals.size()), offsets, ids.text()};
}

}  // namespace spinir::nir::wrap
