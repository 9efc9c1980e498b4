#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace spinir {

/// Writes indented JSON, for the core library, which has no dependencies. The caller pairs each open with a close.
class JsonWriter {
 public:
  void open_object() { open('{'); }
  void close_object() { close('}'); }
  void open_array() { open('['); }
  void close_array() { close(']'); }

  /// In an object, it comes before each value.
  JsonWriter& key(std::string_view name);
  /// Bytes that are not UTF-8 become U+FFFD.
  void string(std::string_view text);
  void boolean(bool value) { literal(value ? "true" : "false"); }
  void number(std::integral auto value) { literal(std::to_string(value)); }
  /// Text that is a JSON value already.
  void literal(std::string_view json);

  const std::string& text() const { return text_; }

 private:
  void open(char bracket);
  void close(char bracket);
  void start_line();

  std::string text_;
  size_t depth_ = 0;
  bool is_first_ = true;  // Whether the innermost object or array is still empty.
  bool follows_key_ = false;
};

}  // namespace spinir
