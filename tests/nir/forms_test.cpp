// The text and binary forms on awkward input: as people save it, very large, and damaged.

#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "nir/binary/envelope.h"
#include "round_trip.h"
#include "spinir/nir/binary.h"
#include "spinir/nir/dot.h"
#include "spinir/nir/reflect.h"
#include "spinir/nir/specialize.h"
#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"
#include "spinir/util/error.h"
#include "support/files.h"
#include "support/stack.h"

namespace spinir::nir {
namespace {

using test::round_trip_fault;

// The file tests that parse, as print() writes them.
std::vector<std::string> samples() {
  std::vector<std::string> texts;
  for (const char* directory : {"tests/nir/files/text", "tests/nir/files/specialize"}) {
    for (const std::string& path : test::list_files(test::source_path(directory), ".nir"))
      texts.push_back(print(*parse(test::read_file(path))));
  }
  return texts;
}

std::string repeat(std::string_view text, size_t count) {
  std::string result;
  while (count-- != 0) result += text;
  return result;
}

std::string with_line_ends(std::string_view text, std::string_view line_end) {
  std::string saved;
  for (const char& c : text) saved += c == '\n' ? line_end : std::string_view(&c, 1);
  return saved;
}

TEST(Text, TakesAnyLineEndAndAByteOrderMark) {
  for (const char* line_end : {"\n", "\r\n", "\r"}) {
    for (const std::string& text : samples())
      EXPECT_EQ(print(*parse(with_line_ends("\xef\xbb\xbf// A comment.\n" + text, line_end))), text);
    try {
      parse(with_line_ends("impl f {\n\n  32 %x = frob\n}", line_end));
      ADD_FAILURE() << "an unknown op was accepted";
    } catch (const Error& error) {
      EXPECT_EQ(std::pair(error.line, error.column), std::pair(3U, 11U));
    }
  }
}

TEST(Text, TellsDefsApartByTheirSpelling) {
  const ShaderPtr shader = parse(R"(impl f {
      8 %1 = undefined
      16 %01 = undefined
      32 %4000000000 = undefined
      64 %4294967297 = undefined
      8 %a = mov %1
      16 %b = mov %01
      32 %c = mov %4000000000
      64 %d = mov %4294967297
  })");
  EXPECT_NE(print(*shader).find("64 %7 = mov %3"), std::string::npos);
}

TEST(Forms, DependOnNeitherIndicesNorTheOrderOfPredecessors) {
  const ShaderPtr shader = parse(R"(impl f {
      1 %c = @load_param (param_idx=0)
      1 %d = inot %c
      if %c {}
      1 %r = phi %c, %d
  })");
  const std::string text = print(*shader);
  const Vector<std::byte> bytes = serialize(*shader);
  Block& first = *shader->functions[0]->first_block;
  Block& merge = *first.target->merge;
  std::swap(first.first->index, first.last->index);
  std::swap(first.index, merge.index);
  std::swap(merge.preds()[0], merge.preds()[1]);
  std::swap(merge.preds()[0]->slot, merge.preds()[1]->slot);
  std::swap(merge.first->srcs()[0], merge.first->srcs()[1]);
  EXPECT_EQ(print(*shader), text);
  EXPECT_EQ(serialize(*shader), bytes);
  validate(*shader);
}

TEST(Forms, NameSharedPartsOnce) {
  std::string text = "decl_type T0 = struct {}\ndecl_const T0 $c0 = {}\n";
  for (int i = 1; i <= 100; ++i) {
    text += concat("decl_type T", i, " = struct { T", i - 1, ", T", i - 1, " }\n");
    text += concat("decl_const T", i, " $c", i, " = {$c", i - 1, ", $c", i - 1, "}\n");
  }
  text += "decl_var push_const T100 x = $c100\nentry_point vertex f { interface x }\nimpl f {}";
  const ShaderPtr shader = parse(text);
  EXPECT_LT(print(*shader).size(), 2 * text.size());
  EXPECT_LT(to_json(reflect(*shader, shader->entry_point())).size(), 10 * text.size());
  EXPECT_EQ(round_trip_fault(*shader), "");
}

TEST(Forms, TakeDeepInputOnASmallStack) {
  test::on_small_stack([] {
    constexpr int kDepth = 3000;
    std::string text = "decl_const uint $c0 = spec(id=0)\n";
    for (int i = 1; i < kDepth; ++i) text += concat("decl_const uint $c", i, " = iadd($c", i - 1, ", 1)\n");
    text += concat("decl_var shared uint", repeat("[1]", kMaxTypeDepth), " x = zero\n");
    text += concat("impl f0 {\n1 %c = undefined\n", repeat("if %c {\n", kDepth), repeat("}\n", kDepth), "}\n");
    for (int i = 1; i < kDepth; ++i) text += concat("impl f", i, " { call f", i - 1, " }\n");
    const ShaderPtr shader = parse(text);
    EXPECT_LT(print(*shader).size(), 10 * text.size());
    EXPECT_EQ(round_trip_fault(*shader), "");
    EXPECT_THROW(parse("decl_var shared " + repeat("ptr.global<", kDepth)), Error);
  });
}

TEST(Binary, MissesOnAnyChangedOrLostByte) {
  Vector<std::byte> bytes = serialize(*parse(samples()[0]));
  ASSERT_TRUE(deserialize(bytes));
  for (size_t at = 0; at < bytes.size(); ++at) {
    EXPECT_FALSE(deserialize(std::span(bytes).first(at)));
    bytes[at] ^= std::byte{4};
    EXPECT_FALSE(deserialize(bytes));
    bytes[at] ^= std::byte{4};
  }
}

// Whatever a reader accepts must be fit for all that follows.
void use(Shader& shader) {
  ASSERT_EQ(round_trip_fault(shader), "") << print(shader);
  print_dot(shader);
  for (const EntryPoint* entry : shader.entry_points) to_json(reflect(shader, *entry));
  if (!shader.entry_points.empty()) prune(shader, *shader.entry_points[0]);
  try {
    const std::array<SpecValue, 2> values = {{{0, 3}, {1, 2}}};
    specialize(shader, {.values = values, .close_rest = true});
  } catch (const Error&) {
    return;
  }
  ASSERT_NO_THROW(validate(shader));
}

// SPINIR_MUTATIONS asks for a longer run.
int num_mutations() {
  const char* count = std::getenv("SPINIR_MUTATIONS");  // NOLINT(concurrency-mt-unsafe)
  return count != nullptr ? std::stoi(count) : 2000;
}

// Replaces a word, or a few characters, by some from any sample.
std::string mutate(std::string text, const std::string& donor, std::mt19937& random) {
  const auto pick = [&](const std::string& from, bool whole_word) {
    size_t at = random() % from.size();
    if (!whole_word) return std::pair<size_t, size_t>(at, random() % 3);
    at = from.find_last_of(" \n(=", at) + 1;
    return std::pair(at, from.find_first_of(" \n,)", at) - at);
  };
  const bool whole_word = random() % 4 != 0;
  const auto [at, size] = pick(text, whole_word);
  const auto [donor_at, donor_size] = pick(donor, whole_word);
  return text.replace(at, size, donor, donor_at, donor_size);
}

TEST(Binary, MissesOnADerefThatIsNoPointer) {
  const ShaderPtr shader = parse(R"(decl_var shader_temp uint v
      decl_function f ()
      impl f {
        ptr %0 = deref_var &v (shader_temp uint)
      })");
  for (const uint8_t bits : {1, 8, 32, 64}) {
    (*shader->functions[0]->blocks().begin()).first->shape = Shape(bits);
    EXPECT_EQ(deserialize(serialize(*shader)), nullptr);
  }
}

TEST(Binary, MissesOnAnOpenStringWithANumber) {
  const ShaderPtr shader = parse(R"(decl_const void $name = spec(id=3, default="next"))");
  ASSERT_NE(deserialize(serialize(*shader)), nullptr);
  shader->open_constants[0]->value = 1;
  EXPECT_EQ(deserialize(serialize(*shader)), nullptr);
}

TEST(Mutation, OfText) {
  const std::vector<std::string> texts = samples();
  std::mt19937 random(1);
  int accepted = 0;
  for (int i = 0; i < num_mutations() && !HasFailure(); ++i) {
    const std::string& original = texts[i % texts.size()];
    const std::string text = mutate(original, i % 3 == 0 ? texts[random() % texts.size()] : original, random);
    ShaderPtr shader;
    try {
      shader = parse(text);
    } catch (const Error& error) {
      ASSERT_TRUE(error.line != 0 && error.column != 0) << error.message;
      continue;
    }
    ++accepted;
    use(*shader);
  }
  EXPECT_GT(accepted, num_mutations() / 50);
}

TEST(Mutation, OfBinaryBehindAGoodChecksum) {
  std::vector<Vector<std::byte>> originals;
  for (const std::string& text : samples()) originals.push_back(serialize(*parse(text)));
  std::mt19937 random(2);
  int accepted = 0;
  for (int i = 0; i < num_mutations() && !HasFailure(); ++i) {
    Vector<std::byte> bytes = originals[i % originals.size()];
    for (int left = 1 + i % 2; left != 0; --left) {
      std::byte& byte = bytes[kEnvelopeBytes + random() % (bytes.size() - kEnvelopeBytes)];
      byte = static_cast<std::byte>(random() % 4 == 0 ? random() : static_cast<unsigned>(byte) + random() % 5 - 2);
    }
    seal(bytes);
    if (const ShaderPtr shader = deserialize(bytes)) {
      ++accepted;
      use(*shader);
    }
  }
  EXPECT_GT(accepted, num_mutations() / 50);
}

}  // namespace
}  // namespace spinir::nir
