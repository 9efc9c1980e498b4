// What the random programs leave out: subgroups under divergence, and the instructions that stand for several ops.
#include <algorithm>
#include <random>

#include "gpu/agreement.h"

namespace spinir::test {
namespace {

/// Random control flow around subgroup operations, whose results go into a hash.
class WarpProgram {
 public:
  explicit WarpProgram(uint32_t seed) : random_(seed) {}

  std::string write(uint32_t size) {
    text_ = "ptr %h = deref_var &hash\nptr %input = deref_var &input\nptr %in = deref_struct &%input->all\n";
    statements(2);
    const std::string callee = std::exchange(text_, "ptr %h = deref_var &hash\nptr %own = deref_array &%out[%id]\n");
    is_main_ = true;
    mix(input("%id"), "%id");
    statements(3);
    statements(1);
    finish();
    return shader_around(concat("decl_var shader_temp uint hash\n", declarations_,
                                "decl_function visit () (dont_inline)\nimpl visit {\n", callee, "}\n"),
                         text_, size);
  }

 private:
  uint32_t draw(uint32_t count) { return random_() % count; }
  std::string name() { return concat("v", names_++); }

  template <class... Parts>
  std::string define(std::string_view shape, const Parts&... parts) {
    const std::string result = "%" + name();
    text_ += concat(shape, " ", result, " = ", parts..., "\n");
    return result;
  }
  std::string number(uint32_t value) { return define("32", "load_const (", value, ")"); }
  std::string with(std::string_view op, const std::string& x, uint32_t value, std::string_view shape = "32") {
    return define(shape, op, " ", x, ", ", number(value));
  }
  std::string hash() { return define("32", "@load_deref (%h)"); }
  std::string input(const std::string& index) {
    return define("32", "@load_deref (", define("ptr", "deref_array &%in[", index, "]"), ")");
  }
  void mix(const std::string& value, const std::string& before) {
    const std::string spread = with("imul", define("32", "iadd ", before, ", ", value), 0x9e3779b1);
    text_ += concat("@store_deref (%h, ", with("urol", spread, 13), ")\n");
  }
  void finish() { text_ += is_main_ ? concat("@store_deref (%own, ", hash(), ")\n") : ""; }

  /// Below 4, and as often the same in all threads as not.
  std::string small() { return with("iand", draw(2) == 0 ? hash() : input(number(draw(64))), 3); }
  std::string condition() { return with("ieq", small(), 1, "1"); }

  void operation() {
    const std::string x = hash();
    const auto combine = [&](std::string_view kind, std::string_view op) {
      return define("32", "@", kind, " (", x, ") (execution_scope=subgroup, reduction_op=", op, ")");
    };
    switch (draw(7)) {
      case 0: return mix(define("32", "mov ", define("32x4", "@ballot (", condition(), ")"), ".x"), x);
      case 1: return mix(combine("reduce", std::array{"iadd", "imin", "imul", "ixor"}[draw(4)]), x);
      case 2: return mix(combine("reduce", "umax, cluster_size=4"), x);
      case 3: return mix(combine("inclusive_scan", "iadd"), x);
      case 4: return mix(combine("exclusive_scan", "imin"), x);
      case 5: return mix(define("32", "@read_first_invocation (", x, ")"), x);
      default: return mix(define("32", "b2i32 ", define("1", "@elect")), x);
    }
  }

  void jump() {
    text_ += concat("if ", condition(), " {\n");
    if (targets_.empty() || draw(6) == 0) {
      finish();
      text_ += "return\n";
    } else {
      const auto& [label, is_loop] = targets_[draw(targets_.size())];
      text_ += concat(is_loop && draw(2) == 0 ? "continue " : "break ", label, "\n");
    }
    text_ += "}\n";
  }

  void count_turns(const std::string& label, const std::string& counter, const std::string& bound) {
    const std::string turn = define("32", "@load_deref (", counter, ")");
    text_ += concat("@store_deref (", counter, ", ", with("iadd", turn, 1), ")\n");
    text_ += concat("if ", define("1", "ult ", bound, ", ", turn), " {\nbreak ", label, "\n}\n");
  }

  void construct(unsigned depth) {
    const uint32_t kind = draw(4);
    const std::string label = name();
    targets_.emplace_back(label, kind == 0);
    if (kind == 0) {
      declarations_ += concat("decl_var shader_temp uint ", label, "\n");
      const std::string counter = define("ptr", "deref_var &", label);
      text_ += concat("@store_deref (", counter, ", ", number(0), ")\n");
      const std::string bound = small();
      text_ += concat("loop as ", label, " {\n");
      count_turns(label, counter, bound);
    } else if (kind == 1) {
      text_ += concat("switch ", small(), " as ", label, " {\ncase 0, 2 {\n");
      statements(depth);
      text_ += "}\ndefault {\n";
    } else if (kind == 2) {
      text_ += concat("if ", condition(), " as ", label, " {\n");
      statements(depth);
      text_ += "} else {\n";
    } else {
      text_ += concat("scope as ", label, " {\n");
    }
    statements(depth);
    text_ += kind == 1 ? "}\n}\n" : "}\n";
    targets_.pop_back();
  }

  void statements(unsigned depth) {
    for (uint32_t count = 1 + draw(3); count != 0; --count) {
      const uint32_t kind = draw(10);
      if (kind < 4 && depth != 0) {
        construct(depth - 1);
      } else if (kind == 4 || kind == 5) {
        jump();
      } else if (kind == 6 && is_main_) {
        text_ += "call visit\n";
      } else {
        operation();
      }
    }
  }

  std::mt19937 random_;
  std::string text_;
  std::string declarations_;
  std::vector<std::pair<std::string, bool>> targets_;
  unsigned names_ = 0;
  bool is_main_ = false;
};

Words random_words(uint32_t seed, size_t count) {
  Words words(count);
  std::ranges::generate(words, std::mt19937(seed));
  return words;
}

class Code : public Agreement {
 protected:
  /// `body` makes the word %r from the words %x, %y and %z.
  static void expect_same_word(std::string_view body, const Words& input = random_words(1, size_t{4} * kThreads)) {
    SCOPED_TRACE(body);
    const std::string text = concat(R"(32 %two = load_const (2)
        32 %first = ishl %id, %two
        ptr %start = deref_array &%in[%first]
        ptr %four = deref_cast %start (ssbo uvec4)
        32x4 %all = @load_deref (%four)
        32 %x = mov %all.x
        32 %y = mov %all.y
        32 %z = mov %all.z
        )",
                                    body, "\nptr %own = deref_array &%out[%id]\n@store_deref (%own, %r)\n");
    expect_same(shader_around("", text, kThreads), kThreads, input, kThreads);
  }

  static constexpr uint32_t kThreads = 512;
};

TEST_F(Code, SubgroupsPartAndMeetAgain) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const uint32_t size = seed % 3 == 0 ? 44 : 64;
    expect_same(WarpProgram(seed).write(size), size, random_words(seed, 64), size);
  }
}

TEST_F(Code, Halves) {
  // No infinities, so that no NaN comes of them.
  Words finite = random_words(1, size_t{4} * kThreads);
  for (uint32_t& word : finite) word &= 0xfbfffbff;
  for (const std::string_view op : {"fadd %a, %b.yx", "fsub %a, %b", "fmul %a.xx, %b", "ffma %a, %b, %c", "fmin %a, %b",
                                    "fmax %a, %b", "fadd %a, %b (rtz)", "ffma %n, %b, %n.yx"}) {
    expect_same_word(concat("16x2 %a = unpack_32_2x16 %x\n16x2 %b = unpack_32_2x16 %y\n16x2 %c = unpack_32_2x16 %z\n",
                            "16x2 %n = fneg %a\n16x2 %pair = ", op, "\n16 %one = fmul %a.y, %c.x\n32 %w = u2u32 %one\n",
                            "32 %v = pack_32_2x16 %pair\n32 %r = iadd %v, %w"),
                     finite);
  }
  expect_same_word("16 %b = f2bf %x\n32 %r = u2u32 %b", Words(finite.rbegin(), finite.rend()));
}

TEST_F(Code, DotProductsOfBytes) {
  for (const auto& [first, second] : {std::pair{"i2i32", "i2i32"}, {"u2u32", "u2u32"}, {"i2i32", "u2u32"}}) {
    expect_same_word(concat("8x4 %a = unpack_32_4x8 %x\n8x4 %b = unpack_32_4x8 %y\n32x4 %c = ", first,
                            " %a\n32x4 %d = ", second, R"( %b.wzyx
        32x4 %p = imul %c, %d
        32 %s = iadd %p.x, %p.y
        32 %t = iadd %s, %p.z
        32 %u = iadd %t, %p.w
        32 %r = iadd %u, %z)"));
  }
}

TEST_F(Code, Integers) {
  for (const char* op : {"urol", "iadd_sat", "isub_sat"}) expect_same_word(concat("32 %r = ", op, " %x, %y"));
  for (const char* op : {"idiv", "umod", "imul"}) {
    for (const char* extension : {"i2i64", "u2u64"}) {
      expect_same_word(concat("64 %a = ", extension, " %x\n32 %s = ishr %y, %z\n64 %b = ", extension,
                              " %s\n64 %c = ", op, " %a, %b\n32x2 %d = unpack_64_2x32 %c\n32 %r = iadd %d.x, %d.y"));
    }
  }
}

TEST_F(Code, SharedVariablesMayPassWhatIsStatic) {
  expect_same(shader_around("decl_var shared uint[16000] big\n", R"(ptr %big = deref_var &big
      32 %step = load_const (500)
      32 %last = load_const (31)
      32 %at = imul %id, %step
      ptr %mine = deref_array &%big[%at]
      @store_deref (%mine, %at)
      @barrier (execution_scope=workgroup, memory_scope=workgroup, semantics=acquire|release|shared)
      32 %other = isub %last, %id
      32 %there = imul %other, %step
      ptr %theirs = deref_array &%big[%there]
      32 %r = @load_deref (%theirs)
      ptr %own = deref_array &%out[%id]
      @store_deref (%own, %r)
      )",
                            32),
              32, {0}, 32);
}

}  // namespace
}  // namespace spinir::test
