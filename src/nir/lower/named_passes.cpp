#include "nir/lower/named_passes.h"

#include <array>

#include "spinir/nir/lower_interface.h"
#include "spinir/nir/lower_ops.h"
#include "spinir/util/error.h"

namespace spinir::nir::named {
namespace {

Mode mode_named(std::string_view name) { return static_cast<Mode>(PassOptions::index_in(names_of(Mode{}), name)); }

AddressFormat format_named(std::string_view name) {
  std::array<const char*, kNumAddressFormats> names{};
  for (unsigned i = 0; i < names.size(); ++i) names[i] = name_of(static_cast<AddressFormat>(i)).data();
  return static_cast<AddressFormat>(PassOptions::index_in(names, name));
}

/// The parts of an item such as `0:1:4`, whose form is given for the message.
template <size_t kCount>
std::array<std::string_view, kCount> fields_of(std::string_view item, std::string_view form) {
  std::array<std::string_view, kCount> fields;
  std::string_view rest = item;
  for (std::string_view& field : fields) {
    const size_t colon = rest.find(':');
    require((colon == std::string_view::npos) == (&field == &fields.back()), "'", item, "' is not like ", form);
    field = rest.substr(0, colon);
    rest.remove_prefix(colon + 1);
  }
  return fields;
}

std::array<uint32_t, 4> numbers_of(std::string_view item, std::string_view form) {
  std::array<uint32_t, 4> numbers{};
  const auto fields = fields_of<4>(item, form);
  for (size_t i = 0; i < numbers.size(); ++i) {
    const uint64_t number = PassOptions::to_number(fields[i]);
    require(number <= UINT32_MAX, fields[i], " does not fit 32 bits");
    numbers[i] = number;
  }
  return numbers;
}

/// A flag that the flag `all` switches on, unless it is given itself.
auto flags_of(const PassOptions& options) {
  return [&](std::string_view key) { return options.flag(key, options.flag("all")); };
}

}  // namespace

Modes modes_in(const PassOptions& options) {
  if (!options.text("modes")) return Modes::all();
  Modes modes;
  for (const std::string_view name : options.list("modes")) modes.add(mode_named(name));
  return modes;
}

bool lower_vars_to_explicit_types(Shader& shader, const PassOptions& options) {
  constexpr std::array kRules = {"std140", "std430", "scalar", "opencl"};
  const bool is_kernel = shader.environment == Environment::opencl;
  const unsigned rule = PassOptions::index_in(kRules, options.text("rule").value_or(is_kernel ? "opencl" : "std430"));
  constexpr Modes kUnobserved = {Mode::function_temp, Mode::shader_temp, Mode::shared, Mode::task_payload};
  return nir::lower_vars_to_explicit_types(shader, options.text("modes") ? modes_in(options) : kUnobserved,
                                           static_cast<LayoutRule>(rule));
}

bool lower_explicit_io(Shader& shader, const PassOptions& options) {
  const auto all = AddressFormats::all(shader, format_named(options.text("buffers").value_or("32bit_index_offset")));
  const Modes modes = modes_in(options);
  AddressFormats formats;
  for (unsigned i = 0; i < kNumModes; ++i) {
    if (const auto mode = static_cast<Mode>(i); modes.contains(mode)) formats[mode] = all[mode];
  }
  for (const std::string_view item : options.list("formats")) {
    const auto [mode, format] = fields_of<2>(item, "MODE:FORMAT");
    formats[mode_named(mode)] = format_named(format);
  }
  formats.buffer_alignment = options.number("buffer_alignment", formats.buffer_alignment);
  return nir::lower_explicit_io(shader, formats);
}

bool vectorize_load_store(Shader& shader, const PassOptions& options) {
  const VectorizeOptions defaults;
  return nir::vectorize_load_store(shader, {.max_bytes = options.number("max_bytes", defaults.max_bytes),
                                            .max_components = options.number("max_components", defaults.max_components),
                                            .natural_alignment = options.flag("natural_alignment", true),
                                            .robust_buffers = options.flag("robust_buffers")});
}

bool remap_bindings(Shader& shader, const PassOptions& options) {
  Vector<BindingMove> moves(shader.memory());
  for (const std::string_view item : options.list("moves")) {
    const auto [set, binding, new_set, new_binding] = numbers_of(item, "SET:BINDING:SET:BINDING");
    moves.push_back({{set, binding}, {new_set, new_binding}});
  }
  return nir::remap_bindings(shader, moves);
}

bool lower_descriptors(Shader& shader, const PassOptions& options) {
  if (!options.text("layout")) return nir::lower_descriptors(shader, packed_layout(shader));
  Vector<LayoutBinding> layout(shader.memory());
  for (const std::string_view item : options.list("layout")) {
    const auto [set, binding, count, first_index] = numbers_of(item, "SET:BINDING:COUNT:INDEX");
    layout.push_back({{set, binding}, count, first_index});
  }
  return nir::lower_descriptors(shader, layout);
}

bool lower_system_values(Shader& shader, const PassOptions& options) {
  const auto flag = flags_of(options);
  return nir::lower_system_values(shader, {.global_invocation_id = flag("global_invocation_id"),
                                           .local_invocation_index = flag("local_invocation_index"),
                                           .global_linear_id = flag("global_linear_id"),
                                           .global_size = flag("global_size"),
                                           .subgroup_ids = flag("subgroup_ids")});
}

bool lower_tex(Shader& shader, const PassOptions& options) {
  const auto flag = flags_of(options);
  return nir::lower_tex(shader, {.projector = flag("projector"),
                                 .rect = flag("rect"),
                                 .fetch_offset = flag("fetch_offset"),
                                 .sample_offset = flag("sample_offset"),
                                 .gather_offsets = flag("gather_offsets"),
                                 .implicit_lod = flag("implicit_lod")});
}

bool lower_subgroups(Shader& shader, const PassOptions& options) {
  const auto flag = flags_of(options);
  return nir::lower_subgroups(shader, {.subgroup_size = options.number("size"),
                                       .to_scalar = flag("to_scalar"),
                                       .to_32bit = flag("to_32bit"),
                                       .vote = flag("vote"),
                                       .elect = flag("elect"),
                                       .masks = flag("masks"),
                                       .ballot_ops = flag("ballot_ops"),
                                       .relative_shuffle = flag("relative_shuffle"),
                                       .quad = flag("quad"),
                                       .reductions = flag("reductions")});
}

}  // namespace spinir::nir::named
