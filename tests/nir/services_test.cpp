// The pass queue, cloning between shaders, dot and reflection.

#include <gtest/gtest.h>

#include "spinir/nir/clone.h"
#include "spinir/nir/dot.h"
#include "spinir/nir/pass_queue.h"
#include "spinir/nir/reflect.h"
#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"
#include "spinir/util/error.h"
#include "support/files.h"
#include "support/snapshot.h"
#include "util/json_writer.h"

namespace spinir::nir {
namespace {

PassQueue::Pass renaming(char letter) {
  return [letter](Shader& shader) {
    Function& function = *shader.functions[0];
    function.name = shader.arena.copy(std::string(function.name) + letter);
    return true;
  };
}

TEST(PassQueue, RunsInOrderAndSkipsByName) {
  const ShaderPtr shader = parse("impl f {}");
  std::string log;
  PassQueue queue;
  queue.prints = true;
  queue.log = [&](std::string_view lines) { log += lines; };
  queue.add("second", renaming('b'));
  queue.add_named("validate");
  queue.add("first", renaming('a'));
  queue.add("second", renaming('b'));
  queue.skip("second");
  EXPECT_THROW(queue.skip("second"), Error);
  EXPECT_TRUE(queue.run(*shader));
  EXPECT_EQ(shader->functions[0]->name, "fa");
  EXPECT_EQ(log, "// validate: unchanged\n// first: changed\n" + print(*shader));
  queue.times = true;
  queue.run(*shader);
  EXPECT_NE(log.find(" us\n"), std::string::npos);
}

TEST(PassQueue, StopsAtThePassThatBreaksTheShader) {
  const ShaderPtr shader = parse("impl f {}");
  PassQueue queue;
  queue.validates = true;
  queue.add("breaker", [](Shader& broken) {
    broken.functions[0]->first_block->exit = Exit::open;
    return true;
  });
  queue.add("later", renaming('a'));
  try {
    queue.run(*shader);
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.message, "breaker: invalid NIR in function f: a block has no exit");
    EXPECT_EQ(error.code, ErrorCode::internal);
  }
  EXPECT_EQ(shader->functions[0]->name, "f");
}

TEST(PassQueue, RefusesBadSpecs) {
  for (const char* specs : {"nothing", "validate(x)", "prune(entry=f", "validate,(x)"})
    EXPECT_THROW(PassQueue().add_named(specs), Error) << specs;
  for (const char* specs : {"specialize(close_rest=maybe)", "specialize(image_size=-1)", "prune(stage=pixel)"}) {
    PassQueue queue;
    queue.add_named(specs);
    EXPECT_THROW(queue.run(*parse("entry_point vertex f\nimpl f {}")), Error) << specs;
  }
}

TEST(Cloner, CopiesWhatAFunctionReachesOnce) {
  ShaderPtr library = parse(R"(
      decl_file "unused.cl"
      decl_file "library.cl"
      decl_const uint $n = spec(id=4, default=2)
      decl_var global ptr.global ring = &ring
      decl_var global uint[$n] unused
      decl_var global uint counter
      impl helper {
          ptr %ring = deref_var &ring at "library.cl":7:1
          ptr %counter = deref_var &counter
      }
      impl wanted {
          call helper
          call helper
      })");
  const ShaderPtr shader = parse("decl_var global uint mine\ndecl_function import () (import)");
  {
    Cloner cloner(*library, *shader);
    cloner.bind(*library->variables[2], *shader->variables[0]);
    cloner.define(*library->functions[1], *shader->functions[0]);
    EXPECT_EQ(cloner.function(*library->functions[0]), shader->functions[1]);
  }
  library.reset();
  validate(*shader);
  EXPECT_EQ(print(*shader), print(*parse(R"(
      decl_file "library.cl"
      decl_var global uint mine
      decl_var global ptr.global ring = &ring
      decl_function import () (import)
      impl import {
          call helper
          call helper
      }
      impl helper {
          ptr %ring = deref_var &ring at "library.cl":7:1
          ptr %mine = deref_var &mine
      })")));
  EXPECT_THROW(Cloner(*parse("pointer_bits: 32"), *shader), Error);
}

TEST(Dot, MatchesItsSnapshot) {
  const ShaderPtr shader = parse(test::read_file(test::source_path("tests/nir/snapshots/flow.nir")));
  test::expect_snapshot("tests/nir/snapshots/flow.dot", print_dot(*shader));
}

TEST(Reflection, MatchesItsSnapshots) {
  const ShaderPtr shader = parse(test::read_file(test::source_path("tests/nir/snapshots/interface.nir")));
  for (const EntryPoint* entry : shader->entry_points)
    test::expect_snapshot(concat("tests/nir/snapshots/", entry->stage, ".json"), to_json(reflect(*shader, *entry)));
}

TEST(Json, EscapesAnyBytes) {
  const auto written = [](std::string_view text) {
    JsonWriter json;
    json.string(text);
    return json.text();
  };
  EXPECT_EQ(written({"a\"\\\n\0", 5}), R"("a\"\\\u000a\u0000")");
  EXPECT_EQ(written("\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"), "\"\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\"");
  EXPECT_EQ(written("\xc0\x80"), R"("\ufffd\ufffd")");                      // Too long a form.
  EXPECT_EQ(written("\xed\xa0\x80"), R"("\ufffd\ufffd\ufffd")");            // A surrogate.
  EXPECT_EQ(written("\xf4\x90\x80\x80"), R"("\ufffd\ufffd\ufffd\ufffd")");  // Past the last character.
  EXPECT_EQ(written("\xe2\x82"), R"("\ufffd\ufffd")");                      // Cut short.
}

}  // namespace
}  // namespace spinir::nir
