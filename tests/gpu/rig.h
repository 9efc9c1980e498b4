#pragma once

#include <gtest/gtest.h>

#include "pipe/device.h"

namespace spinir::test {

using Words = std::vector<uint32_t>;

pipe::Bytes bytes_of(const Words& words);

/// A device and a queue.
class Rig {
 public:
  /// `interp`, `cuda` or `emulated`. It is opened once. Null if there is none.
  static Rig* find(const std::string& name);
  explicit Rig(std::unique_ptr<pipe::Device> opened) : device(std::move(opened)), queue(device->create_queue()) {}

  void run(std::vector<pipe::Command> commands) const;
  std::shared_ptr<pipe::Buffer> buffer(const Words& words, pipe::Placement placement = pipe::Placement::device) const;
  Words words_in(const std::shared_ptr<pipe::Buffer>& buffer) const;
  /// From NIR text.
  std::shared_ptr<pipe::Shader> shader(std::string_view text, const pipe::ShaderOptions& options = {}) const;

  const std::unique_ptr<pipe::Device> device;
  const std::unique_ptr<pipe::Queue> queue;
};

/// A test of the CUDA device that also runs on its emulation.
class OnCuda : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!rig) GTEST_SKIP() << "needs an NVIDIA GPU";
  }

  const Rig* rig = Rig::find(GetParam());
};

#define SPINIR_ON_CUDA(suite)                                    \
  INSTANTIATE_TEST_SUITE_P(Gpu, suite, testing::Values("cuda")); \
  INSTANTIATE_TEST_SUITE_P(Emulated, suite, testing::Values("emulated"))

}  // namespace spinir::test
