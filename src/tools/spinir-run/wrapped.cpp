#include "tools/spinir-run/wrapped.h"

#include <algorithm>

#include "tools/spinir-run/elements.h"
#include "tools/spinir-run/typed.h"
#include "tools/spinir-run/words.h"

namespace spinir::run {
namespace {

namespace wrap = nir::wrap;

Slot array_slot(nir::Shader& shader, std::string_view noun, std::string key, const wrap::Element& element) {
  return {.key = std::move(key),
          .name = element.name,
          .type = shader.types.array(element.type, {}, {unpadded_size(element)}),
          .noun = noun,
          .is_made_of_elements = true};
}

/// An allocation that is only measured may hold anything.
wrap::Element element_of(const wrap::Allocation& allocation) {
  return allocation.element.value_or(wrap::Element{allocation.name, nir::scalar_type(nir::BaseType::uint8), 1});
}

std::string key_of(const std::string& name, std::string_view kind, size_t index) {
  return name.empty() ? concat(kind, index) : name;
}

Extent extent_of(const std::vector<uint64_t>& axes, uint32_t absent) {
  Extent extent{absent, absent, absent};
  std::copy(axes.rbegin(), axes.rend(), extent.begin());
  return extent;
}

std::string describe_size(const std::vector<uint64_t>& axes) {
  const auto [width, height, depth] = extent_of(axes, 1);
  return concat(width, "x", height, "x", depth);
}

template <class Value>
pipe::Bytes bytes_of(const Value& values) {
  const std::span bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

Wrapped::Wrapped(const wrap::Context& context, nir::Shader& shader) : context_(context), kernel_(context.kernels[0]) {
  for (const wrap::Element& input : kernel_.inputs)
    slots_.push_back(array_slot(shader, "input", std::to_string(slots_.size()), input));
  if (kernel_.output) {
    Slot& slot = slots_.emplace_back(array_slot(shader, "output", "out", *kernel_.output));
    slot.is_writable = slot.is_optional = true;
  }
  for (size_t id = 0; id < context.allocations.size(); ++id) {
    const wrap::Allocation& allocation = context.allocations[id];
    Slot& slot = slots_.emplace_back(
        array_slot(shader, "allocation", key_of(allocation.name, "allocation", id), element_of(allocation)));
    if (!allocation.element) slot.type = nullptr;
  }
  for (const wrap::Global& global : context.globals) {
    if (!global.is_exported) continue;
    slots_.push_back({.key = global.name,
                      .type = global.type,
                      .is_writable = !kernel_.output,
                      .noun = "global",
                      .is_optional = true});
  }
  for (Slot& slot : slots_) {
    require(std::ranges::count(slots_, slot.key, &Slot::key) == 1, "two slots are called '", slot.key, "'");
    if (slot.name == slot.key) slot.name.clear();
  }
}

void Wrapped::take_inputs(const Arguments& arguments, Data& data) {
  if (!arguments.global.empty()) {
    const auto sizes = parse_numbers(arguments.global, ',');
    require(sizes && sizes->size() <= 3, "--global takes X, X,Y or X,Y,Z, not '", arguments.global, "'");
    axes_.assign(sizes->rbegin(), sizes->rend());
  }
  for (uint32_t i = 0; i < kernel_.inputs.size(); ++i) {
    Elements input = to_elements(slots_[i], data.array(slots_[i]).value(), kernel_.inputs[i]);
    if (axes_.empty()) axes_ = input.axes;
    // A list has no shape of its own.
    const bool is_reshaped = input.axes.size() == 1 && input.axes[0] == count_elements(axes_, 1);
    require(is_reshaped || extent_of(input.axes, 1) == extent_of(axes_, 1), slots_[i], " has ",
            describe_size(input.axes), " elements, and the grid has ", describe_size(axes_));
    buffers_.push_back({0, wrap::kFirstInputBinding + i, std::move(input.bytes)});
  }
  require(!axes_.empty(), "'", kernel_.name, "' has no input, so --global must give the size of the grid");
}

void Wrapped::take_allocations(Data& data) {
  std::vector<wrap::Metadata> metadata;
  for (uint32_t id = 0; id < context_.allocations.size(); ++id) {
    const wrap::Allocation& allocation = context_.allocations[id];
    const Slot slot = find_slot(slots_, key_of(allocation.name, "allocation", id));
    const Array& array = data.array(slot).value();
    const wrap::Element element = allocation.element.value_or(element_in(array));
    Elements given = to_elements(slot, array, element);
    require(!given.bytes.empty(), slot, " is empty");
    metadata.push_back({element.stride, extent_of(given.axes, 0)});
    if (allocation.element) buffers_.push_back({wrap::kAllocationSet, id, std::move(given.bytes)});
  }
  buffers_.push_back({0, wrap::kMetadataBinding, bytes_of(metadata)});
}

void Wrapped::take_globals(Data& data) {
  pipe::Bytes block = bytes_of(context_.initial_globals);
  for (const wrap::Global& global : context_.globals) {
    if (!global.is_exported) continue;
    const Slot slot = find_slot(slots_, global.name);
    const std::span place = std::span(block).subspan(global.offset, global.type->size);
    std::optional<Array>& given = data.array(slot);
    if (!given) given = as_array(slot, {place.begin(), place.end()});
    const size_t size = given->bytes.size();
    require(size == place.size() || size == unpadded_size({"", global.type, global.type->size}), slot, " takes the ",
            place.size(), " bytes of ", global.type, ", not ", size);
    std::ranges::copy(given->bytes, place.begin());
  }
  buffers_.push_back({0, wrap::kGlobalsBinding, std::move(block)});
}

void Wrapped::prepare_output(Data& data) {
  if (!kernel_.output) return;
  const Slot slot = find_slot(slots_, "out");
  require(!data.array(slot), "the output is made to the size of the grid, and cannot be given");
  const uint32_t size = unpadded_size(*kernel_.output);
  Array array = as_array(slot, pipe::Bytes(size));
  const uint64_t scalars = size / nir::scalar_type(array.type)->size;
  array.shape = axes_;
  if (scalars > 1) array.shape.push_back(scalars);
  // OpenCL's integers have no sign in SPIR-V, so the first input's is the best guess.
  const nir::BaseType first = kernel_.inputs.empty() ? array.type : data.array(slots_[0]).value().type;
  if (nir::is_integer(array.type) && first == nir::integer_type(nir::bit_size(array.type), true)) array.type = first;
  data.array(slot) = std::move(array);
  const uint32_t stride = kernel_.output->stride;
  buffers_.push_back({0, wrap::kOutputBinding, pipe::Bytes(count_elements(axes_, stride) * stride)});
}

void Wrapped::complete(const Arguments& arguments, Data& data) {
  require(arguments.groups.empty() && arguments.local.empty() && arguments.offset.empty(),
          "--wrap chooses the workgroups, and takes only --global");
  take_inputs(arguments, data);
  take_allocations(data);
  take_globals(data);
  prepare_output(data);
}

std::vector<pipe::Command> Wrapped::upload(pipe::Device& device, pipe::Launch& launch) {
  const Extent size = extent_of(axes_, 1);
  const Grid exact{{size[0], size[1], size[2]}, kernel_.workgroup_size};
  Extent groups;
  for (unsigned i = 0; i < 3; ++i) groups[i] = exact.groups(i);
  launch.grid = Grid::of_groups(groups, exact.local);
  launch.push_constants = bytes_of(size);
  std::vector<pipe::Command> uploads;
  for (Buffer& buffer : buffers_) {
    // No descriptor may be empty.
    buffer.bytes.resize(std::max<size_t>(buffer.bytes.size(), 4));
    buffer.memory = device.create_buffer(buffer.bytes.size(), pipe::Placement::device);
    uploads.emplace_back(pipe::Copy{{buffer.memory}, {nullptr, buffer.bytes.data()}, {buffer.bytes.size(), 1, 1}});
    launch.bindings.push_back({buffer.set, buffer.binding, 0, pipe::BufferRange::whole(buffer.memory)});
  }
  return uploads;
}

std::vector<pipe::Command> Wrapped::download() {
  std::vector<pipe::Command> downloads;
  for (Buffer& buffer : buffers_) {
    if (buffer.set == 0 && (buffer.binding == wrap::kGlobalsBinding || buffer.binding == wrap::kOutputBinding))
      downloads.emplace_back(pipe::Copy{{nullptr, buffer.bytes.data()}, {buffer.memory}, {buffer.bytes.size(), 1, 1}});
  }
  return downloads;
}

const pipe::Bytes& Wrapped::bytes_at(uint32_t binding) const {
  return std::ranges::find_if(buffers_, [&](const Buffer& one) { return one.set == 0 && one.binding == binding; })
      ->bytes;
}

void Wrapped::give_back(Data& data) const {
  if (const std::optional<wrap::Element>& output = kernel_.output) {
    data.array(find_slot(slots_, "out")).value().bytes =
        restride(bytes_at(wrap::kOutputBinding), count_elements(axes_, 1), output->stride, unpadded_size(*output));
  }
  for (const wrap::Global& global : context_.globals) {
    if (!global.is_exported) continue;
    pipe::Bytes& bytes = data.array(find_slot(slots_, global.name)).value().bytes;
    std::copy_n(bytes_at(wrap::kGlobalsBinding).begin() + global.offset, bytes.size(), bytes.begin());
  }
}

}  // namespace spinir::run
