#pragma once

#include <map>

#include "tools/spinir-run/arguments.h"
#include "tools/spinir-run/images.h"

namespace spinir::run {

/// What the command line puts into the slots, and takes out of them after the launch.
class Data {
 public:
  /// Reads the files. Throws an Error that names every slot which is needed and not given.
  /// `complete` may then fill the optional ones.
  Data(const Arguments& arguments, std::vector<Slot> slots, const std::function<void(Data&)>& complete = {});

  /// What a buffer or a value holds.
  std::optional<Array>& array(const Slot& slot) {
    return contents_.try_emplace(slot.key, Contents{slot}).first->second.array;
  }

  /// The uploads, which also fill in the launch's resources.
  std::vector<pipe::Command> upload(pipe::Device& device, pipe::Launch& launch);
  /// Of the slots that are saved or printed.
  std::vector<pipe::Command> download();
  /// Writes the files, and returns the text to print.
  std::string report() const;
  /// The slots that were given although the entry point does not use them.
  std::vector<Slot> unused() const;

 private:
  struct Contents {
    Slot slot;
    std::optional<Array> array{};
    std::optional<Picture> picture{};
    std::optional<TexelFormat> format{};
    std::optional<Sampler> sampler{};
    uint64_t local_size = 0;
    bool is_filled = false;
    bool is_wanted = false;
    std::shared_ptr<pipe::Buffer> buffer{};
    std::shared_ptr<pipe::Image> image{};
  };

  struct Output {
    Contents* contents;
    std::string text;  ///< The file or the TYPE.
  };

  template <class Take>
  void for_each(std::string_view option, const std::vector<std::string>& list, Take take);
  void read_inputs(const Arguments& arguments);
  void check_complete() const;
  void choose_outputs(const Arguments& arguments);
  static void fill(Contents& contents, std::string_view option, std::initializer_list<SlotKind> kinds);
  static pipe::Resource create(pipe::Device& device, Contents& contents, std::vector<pipe::Command>& uploads);
  static std::string encode(const Output& save);
  std::string format(const Output& print) const;

  std::vector<Slot> slots_;
  std::map<std::string, Contents> contents_;  ///< By key.
  std::vector<Output> saves_;
  std::vector<Output> prints_;
  size_t print_limit_ = SIZE_MAX;
};

}  // namespace spinir::run
