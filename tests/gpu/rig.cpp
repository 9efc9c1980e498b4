#include "gpu/rig.h"

#include <map>

#include "gpu/emulation.h"
#include "pipe/loader.h"
#include "spinir/nir/text.h"

namespace spinir::test {

using namespace pipe;  // NOLINT(google-build-using-namespace)

Bytes bytes_of(const Words& words) {
  const auto bytes = std::as_bytes(std::span(words));
  return {bytes.begin(), bytes.end()};
}

Rig* Rig::find(const std::string& name) {
  // They are never closed, since CUDA may have shut down by the time of static destructors.
  static auto& opened = *new std::map<std::string, Rig>();
  const bool is_emulated = name == "emulated";
  if (!opened.contains(name) && (is_emulated || !list_devices(name).empty()))
    opened.try_emplace(name, is_emulated ? emulate_cuda() : open_device(name));
  return opened.contains(name) ? &opened.at(name) : nullptr;
}

void Rig::run(std::vector<Command> commands) const {
  queue->submit({.commands = std::move(commands)});
  queue->finish();
}

std::shared_ptr<Buffer> Rig::buffer(const Words& words, Placement placement) const {
  Bytes bytes = bytes_of(words);
  auto created = device->create_buffer(bytes.size(), placement);
  run({Copy{{created}, {nullptr, bytes.data()}, {bytes.size(), 1, 1}}});
  return created;
}

Words Rig::words_in(const std::shared_ptr<Buffer>& buffer) const {
  Words words(buffer->size / 4);
  run({Copy{{nullptr, reinterpret_cast<std::byte*>(words.data())}, {buffer}, {buffer->size, 1, 1}}});
  return words;
}

std::shared_ptr<Shader> Rig::shader(std::string_view text, const ShaderOptions& options) const {
  return device->create_shader(nir::parse(text), options);
}

}  // namespace spinir::test
