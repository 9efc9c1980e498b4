#include <cmath>
#include <set>

#include "nir/graph/print.h"
#include "nir/reflect/declared_sizes.h"
#include "nir/text/spelling.h"
#include "spinir/nir/evaluate.h"
#include "spinir/nir/reflect.h"
#include "util/json_writer.h"

namespace spinir::nir {
namespace {

// Types are shared, so each is described once in a table, under its spelling in NIR text.
class ReflectionWriter {
 public:
  explicit ReflectionWriter(const Shader& shader)
      : scratch_(shader.memory()), labels_(shader, scratch_), sizes_(shader, scratch_) {}

  std::string write(const Reflection& reflection) {
    json_.open_object();
    json_.key("name").string(reflection.entry->name);
    json_.key("stage").string(name_of(reflection.entry->stage));
    workgroup_size(reflection.entry->find(ExecutionMode::local_size));
    list("resources", reflection.resources);
    list("inputs", reflection.inputs);
    list("outputs", reflection.outputs);
    list("push_constants", reflection.push_constants);
    list("spec_constants", reflection.spec_constants);
    list("arguments", reflection.arguments);
    if (graph::has_nodes(*reflection.shader)) node(reflection);
    json_.key("types").open_object();
    // Describing a type mentions more.
    for (size_t i = 0; i < mentioned_.size(); ++i) describe(*mentioned_[i]);  // NOLINT(modernize-loop-convert)
    json_.close_object();
    json_.close_object();
    return json_.text() + "\n";
  }

 private:
  template <class Items>
  void list(std::string_view key, const Items& items) {
    json_.key(key).open_array();
    for (const auto& item : items) {
      json_.open_object();
      fields(item);
      json_.close_object();
    }
    json_.close_array();
  }

  void node(const Reflection& reflection) {
    Vector<graph::Node> nodes(&scratch_);
    nodes.emplace_back(*reflection.shader, *reflection.entry, &scratch_);
    write_json(json_, graph::Graph(std::move(nodes)));
  }

  void workgroup_size(const ModeSetting* setting) {
    if (!setting) return json_.key("workgroup_size").literal("null");
    text::List sizes;
    text::List ids;
    for (const Constant* operand : setting->operands) {
      sizes.add(operand->value);
      ids.add(operand->kind == ConstantKind::spec ? concat(operand->spec_id) : "null");
    }
    json_.key("workgroup_size").literal(sizes.within("[", "]"));
    json_.key("workgroup_size_spec_ids").literal(ids.within("[", "]"));
  }

  void mention(std::string_view key, const Type* type) {
    const std::string name = labels_.type(type);
    if (names_.insert(scratch_.copy(name)).second) mentioned_.push_back(type);
    json_.key(key).string(name);
  }

  template <class Flags>
  void flags(std::string_view key, Flags set) {
    text::List names;
    for (auto rest = static_cast<uint32_t>(set); rest != 0; rest &= rest - 1)
      names.add("\"", static_cast<Flags>(rest), "\"");
    if (set != Flags::none) json_.key(key).literal(names.within("[", "]"));
  }

  void fields(const Decorations& decorations) {
    if (decorations.builtin != Builtin::none) json_.key("builtin").string(name_of(decorations.builtin));
    for (unsigned i = 0; i < kNumFields; ++i) {
      const auto field = static_cast<Field>(i);
      // A member's own offset has the key `offset`.
      if (const auto value = decorations.get(field))
        json_.key(field == Field::offset ? "buffer_offset" : name_of(field)).number(*value);
    }
    flags("qualifiers", decorations.qualifiers);
    flags("access", decorations.access);
  }

  void fields(const Reflection::Global& global, const Type* type = nullptr) {
    json_.key("name").string(global.variable->name);
    mention("type", type ? type : global.variable->type);
    fields(global.variable->decorations);
    if (global.block_size != 0) json_.key("block_size").number(global.block_size);
    json_.key("used").boolean(global.is_used);
  }

  void fields(const Reflection::Resource& resource) {
    json_.key("kind").string(name_of(resource.kind));
    fields(resource, resource.type);
    json_.key("count").number(resource.count);
  }

  void fields(const Reflection::Argument& argument) {
    json_.key("name").string(argument.param->name);
    json_.key("kind").string(name_of(argument.kind));
    mention("type", argument.type);
    fields(argument.param->decorations);
  }

  void fields(const Constant* spec) {
    const BaseType base = spec->type->base;
    const unsigned bits = bit_size(base);
    json_.key("id").number(spec->spec_id);
    json_.key("name").string(base == BaseType::void_ ? "" : spec->text);
    mention("type", spec->type);
    json_.key("default");
    if (base == BaseType::void_) return json_.string(spec->text);
    if (base == BaseType::bool_) {
      json_.boolean(spec->value != 0);
    } else if (is_integer(base)) {
      json_.literal(is_signed(base) ? concat(sign_extend(spec->value, bits)) : concat(spec->value));
    } else {
      const bool is_number = is_float(base) && std::isfinite(decode_float(spec->value, bits));
      json_.literal(is_number ? text::spell_float(spec->value, bits) : "null");
    }
    json_.key("default_bits").string(text::spell_hex(spec->value));
  }

  void fields(const Member& member) {
    json_.key("name").string(member.name);
    mention("type", member.type);
    json_.key("offset").number(member.offset.value);
    fields(*member.decorations);
  }

  void describe(const Type& type) {
    json_.key(labels_.type(&type)).open_object();
    json_.key("kind").string(name_of(type.kind));
    if (!type.name.empty()) json_.key("name").string(type.name);
    if (type.base != BaseType::void_) json_.key("base").string(name_of(type.base));
    if (type.kind <= TypeKind::pointer) json_.key("size").number(sizes_.of(&type));
    if (type.element) mention("element", type.element);
    if (type.is_indexable()) json_.key("length").number(type.length.value);
    if (const Constant* open = type.length.open; open && open->kind == ConstantKind::spec)
      json_.key("length_spec_id").number(open->spec_id);
    if (type.stride.value != 0 || type.is(TypeKind::array) || type.is(TypeKind::matrix))
      json_.key("stride").number(type.stride.value != 0 ? type.stride.value : type.step());
    if (type.is(TypeKind::pointer) || type.is(TypeKind::buffer)) json_.key("mode").string(name_of(type.mode));
    if (type.is(TypeKind::image)) {
      json_.key("dim").string(name_of(type.dim));
      json_.key("format").string(name_of(type.format));
    }
    flags("flags", type.flags);
    flags("access", type.access);
    if (type.is(TypeKind::struct_)) list("members", type.members);
    json_.close_object();
  }

  Arena scratch_;
  text::Labels labels_;
  DeclaredSizes sizes_;
  JsonWriter json_;
  std::pmr::set<std::string_view> names_{&scratch_};
  Vector<const Type*> mentioned_{&scratch_};
};

}  // namespace

std::string to_json(const Reflection& reflection) { return ReflectionWriter(*reflection.shader).write(reflection); }

}  // namespace spinir::nir
