#include "tools/spinir-run/data.h"

#include <algorithm>

#include "tools/common/files.h"
#include "tools/spinir-run/typed.h"

namespace spinir::run {
namespace {

/// Of the values in a buffer that nobody asked to see.
constexpr size_t kDefaultPrintLimit = 256;

bool is_image(const Slot& slot) { return slot.kind == SlotKind::image || slot.kind == SlotKind::sampled_image; }

/// NumPy's default types are wider than a shader's, and the bytes would mean something else.
void check_element_type(const Slot& slot, const Array& array, const std::string& path) {
  const nir::BaseType wanted = scalar_type_of(slot).value_or(array.type);
  const bool is_packed =
      !nir::is_float(wanted) && !nir::is_float(array.type) && nir::bit_size(array.type) <= nir::bit_size(wanted);
  // A kernel takes memory of any type as bytes.
  require(wanted == array.type || is_packed || wanted == nir::BaseType::uint8, path, " holds ", array.type, ", but ",
          slot, " holds ", wanted);
}

Array read_buffer(const Slot& slot, const std::string& path) {
  Array array = read_array(path);
  if (kind_of_file(path) == FileKind::npy) check_element_type(slot, array, path);
  return kind_of_file(path) == FileKind::raw ? as_array(slot, std::move(array.bytes)) : array;
}

/// A picture of four bytes to the pixel.
Array blank_buffer(std::string_view size) {
  Array array{.shape = parse_picture_size(size)};
  array.shape.push_back(4);
  size_t bytes = 1;
  for (const uint64_t extent : array.shape) bytes *= extent;
  array.bytes.resize(bytes);
  return array;
}

pipe::Rows host_rows(pipe::Bytes& bytes) { return {nullptr, bytes.data()}; }

}  // namespace

Data::Data(const Arguments& arguments, std::vector<Slot> slots, const std::function<void(Data&)>& complete)
    : slots_(std::move(slots)) {
  read_inputs(arguments);
  check_complete();
  if (complete) complete(*this);
  choose_outputs(arguments);
}

template <class Take>
void Data::for_each(std::string_view option, const std::vector<std::string>& list, Take take) {
  for (const std::string& argument : list) {
    const size_t equals = argument.find('=');
    require(equals != std::string::npos || option == "--print", option, " takes SLOT=..., not '", argument, "'");
    const Slot slot = find_slot(slots_, std::string_view(argument).substr(0, equals));
    take(contents_.try_emplace(slot.key, Contents{slot}).first->second,
         equals != std::string::npos ? argument.substr(equals + 1) : "");
  }
}

void Data::fill(Contents& contents, std::string_view option, std::initializer_list<SlotKind> kinds) {
  const Slot& slot = contents.slot;
  require(std::ranges::find(kinds, slot.kind) != kinds.end() || !slot.is_used, option, " does not suit ",
          describe(slot));
  require(!std::exchange(contents.is_filled, true), slot, " is given twice");
}

void Data::read_inputs(const Arguments& arguments) {
  using enum SlotKind;
  for_each("--format", arguments.formats, [](Contents& c, const std::string& name) {
    require(is_image(c.slot) || !c.slot.is_used, "--format does not suit ", describe(c.slot));
    c.format = parse_format(name);
  });
  for_each("--buffer", arguments.buffers, [](Contents& c, const std::string& path) {
    fill(c, "--buffer", {buffer, value});
    c.array = read_buffer(c.slot, path);
  });
  for_each("--values", arguments.values, [](Contents& c, const std::string& list) {
    fill(c, "--values", {buffer, value});
    c.array = parse_values(c.slot, list);
  });
  for_each("--zeros", arguments.zeros, [](Contents& c, const std::string& count) {
    fill(c, "--zeros", {buffer, value});
    c.array = as_array(c.slot, pipe::Bytes(parse_count(c.slot, count)));
  });
  for_each("--local-memory", arguments.local_memory, [](Contents& c, const std::string& count) {
    fill(c, "--local-memory", {local_memory});
    c.local_size = parse_count(c.slot, count);
    require(c.local_size != 0 && c.local_size <= UINT32_MAX, c.slot, " cannot have ", c.local_size, " bytes");
  });
  for_each("--image", arguments.images, [](Contents& c, const std::string& path) {
    fill(c, "--image", {image, sampled_image});
    require(kind_of_file(path) != FileKind::raw, "--image takes a .png or .npy file, not '", path, "'");
    if (is_image(c.slot))
      c.picture = make_picture(c.slot, read_array(path), c.format);
    else
      c.array = read_array(path);
  });
  for_each("--blank", arguments.blanks, [](Contents& c, const std::string& size) {
    fill(c, "--blank", {image, sampled_image, buffer});
    if (is_image(c.slot))
      c.picture = blank_picture(c.slot, size, c.format);
    else
      c.array = blank_buffer(size);
  });
  for_each("--sampler", arguments.samplers, [](Contents& c, const std::string& words) {
    if (c.slot.kind != sampled_image) fill(c, "--sampler", {sampler});
    c.sampler = parse_sampler(words);
  });
}

void Data::check_complete() const {
  std::string missing;
  for (const Slot& slot : slots_) {
    const auto is_given = [&](const auto& entry) {
      return entry.second.is_filled && (entry.first == slot.key || entry.first.starts_with(slot.key + "."));
    };
    if (slot.is_used && !slot.is_optional && std::ranges::none_of(contents_, is_given))
      missing += concat("\n  ", describe(slot));
  }
  if (!missing.empty()) fail(ErrorCode::not_found, "nothing is given for", missing);
  for (const auto& [key, contents] : contents_) {
    const Slot& slot = contents.slot;
    if (slot.kind != SlotKind::value || !slot.is_kernel_argument || !slot.type || !contents.array) continue;
    const size_t size = contents.array->bytes.size();
    require(size == slot.type->size, slot, " takes the ", slot.type->size, " bytes of ", slot.type, ", not ", size);
  }
}

void Data::choose_outputs(const Arguments& arguments) {
  const auto want = [](std::vector<Output>& outputs) {
    return [&outputs](Contents& contents, const std::string& text) {
      require(contents.array || contents.picture, contents.slot, " holds nothing to save or print");
      contents.is_wanted = true;
      outputs.push_back({&contents, text});
    };
  };
  for_each("--save", arguments.saves, want(saves_));
  for_each("--print", arguments.prints, want(prints_));
  // A mistake shows better now than after a long run.
  for (const Output& print : prints_) format_values(print.contents->slot, {}, print.text, 0);
  if (!saves_.empty() || !prints_.empty()) return;
  print_limit_ = kDefaultPrintLimit;
  for (const Slot& slot : slots_) {
    for (auto& [key, contents] : contents_) {
      if (slot.is_writable && contents.array && (key == slot.key || key.starts_with(slot.key + ".")))
        want(prints_)(contents, "");
    }
  }
}

std::vector<Slot> Data::unused() const {
  std::vector<Slot> slots;
  for (const auto& [key, contents] : contents_) {
    if (!contents.slot.is_used) slots.push_back(contents.slot);
  }
  return slots;
}

pipe::Resource Data::create(pipe::Device& device, Contents& contents, std::vector<pipe::Command>& uploads) {
  if (contents.array) {
    pipe::Bytes& bytes = contents.array->bytes;
    if (contents.slot.kind == SlotKind::value) return bytes;
    contents.buffer = device.create_buffer(std::max<size_t>(bytes.size(), 1), pipe::Placement::device);
    if (!bytes.empty()) uploads.emplace_back(pipe::Copy{{contents.buffer}, host_rows(bytes), {bytes.size(), 1, 1}});
    return pipe::BufferRange{contents.buffer, 0, bytes.size()};
  }
  const Sampler sampler = contents.sampler.value_or(parse_sampler("nearest"));
  if (contents.picture) {
    Picture& picture = *contents.picture;
    if (picture.info.dim == nir::Dim::buffer)
      picture.info.memory =
          pipe::BufferRange::whole(device.create_buffer(picture.bytes.size(), pipe::Placement::device));
    contents.image = device.create_image(picture.info);
    uploads.emplace_back(pipe::CopyImage{pipe::ImagePlace{contents.image}, host_rows(picture.bytes), picture.extent()});
    const auto view = pipe::ImageView::whole(contents.image);
    return contents.slot.kind == SlotKind::image ? pipe::Resource(view) : pipe::SampledImage{view, sampler};
  }
  if (contents.slot.kind == SlotKind::sampler) return sampler;
  return pipe::LocalMemory{static_cast<uint32_t>(contents.local_size)};
}

std::vector<pipe::Command> Data::upload(pipe::Device& device, pipe::Launch& launch) {
  std::vector<pipe::Command> uploads;
  launch.arguments.resize(std::ranges::count(slots_, true, &Slot::is_kernel_argument));
  for (auto& [key, contents] : contents_) {
    const Slot& slot = contents.slot;
    if (!slot.is_used || !contents.is_filled) continue;
    pipe::Resource resource = create(device, contents, uploads);
    if (slot.is_kernel_argument)
      launch.arguments[slot.binding] = std::move(resource);
    else if (slot.kind == SlotKind::value)
      launch.push_constants = std::get<pipe::Bytes>(resource);
    else
      launch.bindings.push_back({slot.set, slot.binding, slot.element, std::move(resource)});
  }
  return uploads;
}

std::vector<pipe::Command> Data::download() {
  std::vector<pipe::Command> downloads;
  for (auto& [key, contents] : contents_) {
    if (!contents.is_wanted) continue;
    if (contents.buffer && contents.array && !contents.array->bytes.empty())
      downloads.emplace_back(
          pipe::Copy{host_rows(contents.array->bytes), {contents.buffer}, {contents.array->bytes.size(), 1, 1}});
    if (contents.image && contents.picture) {
      downloads.emplace_back(pipe::CopyImage{host_rows(contents.picture->bytes), pipe::ImagePlace{contents.image},
                                             contents.picture->extent()});
    }
  }
  return downloads;
}

std::string Data::encode(const Output& save) {
  const Contents& contents = *save.contents;
  const FileKind kind = kind_of_file(save.text);
  try {
    return contents.picture ? encode_array(picture_as_array(contents.slot, *contents.picture, kind), kind)
                            : encode_array(contents.array.value(), kind);
  } catch (const Error& error) {
    fail(error.code, save.text, ": ", error.message);
  }
}

std::string Data::format(const Output& print) const {
  const Contents& contents = *print.contents;
  Slot slot = contents.slot;
  const Array array =
      contents.picture ? picture_as_array(slot, *contents.picture, FileKind::npy) : contents.array.value();
  nir::Type list{.kind = nir::TypeKind::array, .element = nir::scalar_type(array.type)};
  if (contents.picture && array.shape.back() > 1) {
    list.element = nir::vector_type(array.type, array.shape.back());
    list.stride.value = array.shape.back() * list.element->step();
  }
  if (contents.picture || !slot.type) slot.type = &list;
  return concat(slot.key, slot.name.empty() ? "" : " ", slot.name, " = ",
                format_values(slot, array.bytes, print.text, print_limit_), "\n");
}

std::string Data::report() const {
  // No file is written unless all can be encoded.
  std::vector<std::string> files;
  files.reserve(saves_.size());
  for (const Output& save : saves_) files.push_back(encode(save));
  for (size_t i = 0; i < files.size(); ++i) tools::write_file(saves_[i].text, files[i]);
  std::string text;
  for (const Output& print : prints_) text += format(print);
  return text;
}

}  // namespace spinir::run
