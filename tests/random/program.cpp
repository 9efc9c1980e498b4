#include "random/program.h"

#include <cstring>

#include "spinir/util/error.h"

namespace spinir::test::random {
namespace {

uint64_t read(const Bytes& bytes, const Field& field) {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes.at(field.offset), field.size);
  const bool is_negative_zero = field.is_float && bits == uint64_t{1} << (8 * field.size - 1);
  return is_negative_zero ? 0 : bits;
}

}  // namespace

Results initial_contents(const Program& program) {
  Results results;
  for (const Buffer& buffer : program.buffers) results.push_back(buffer.bytes);
  return results;
}

std::string difference(const Program& program, const Results& expected, const Results& actual) {
  for (size_t i = 0; i < program.buffers.size(); ++i) {
    if (expected.at(i) == actual.at(i)) continue;
    for (const Field& field : program.buffers[i].fields) {
      const uint64_t right = read(expected[i], field);
      const uint64_t found = read(actual[i], field);
      if (right != found) return concat("byte ", field.offset, " of buffer ", i, " holds ", found, ", not ", right);
    }
  }
  return {};
}

}  // namespace spinir::test::random
