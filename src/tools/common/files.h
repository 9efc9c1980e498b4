#pragma once

#include <string>
#include <string_view>

namespace spinir::tools {

/// The bytes of a file, or of standard input for "-". Throws an Error that names the file.
std::string read_file(const std::string& path);

/// Replaces a file in one step, so that a failure leaves no partial one. It keeps its permissions. "-" is standard
/// output. Throws an Error that names the file.
void write_file(const std::string& path, std::string_view bytes);

/// The text after any UTF-8 byte-order mark.
std::string_view without_byte_order_mark(std::string_view text);

/// Removes the first line from `text` and returns it without its LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

}  // namespace spinir::tools
