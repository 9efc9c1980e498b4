#include <memory>
#include <span>
#include <thread>

#include "interfaces.h"
#include "spinir/util/error.h"
#include "tools/common/files.h"
#include "tools/common/module_file.h"

namespace spinir::benchmark {
namespace {

constexpr unsigned kRepeats = 200;

/// A context with an input, in each form that a call takes.
class Caller {
 public:
  explicit Caller(const Input& input) : words(input.words) {
    options_.size = sizeof options_;
    options_.entry_point = input.entry.c_str();
    require(spinir_context_create(nullptr, &context) == SPINIR_SUCCESS, "there is no context");
  }
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller() { spinir_context_destroy(context); }

  template <class Call, class... Arguments>
  void check(Call call, Arguments... arguments) const {
    if (call(context, arguments...) != SPINIR_SUCCESS) fail(ErrorCode::invalid, spinir_context_error(context)->text);
  }

  /// Calls a function whose last argument receives an object.
  template <class Object, class Call, class... Arguments>
  auto make(void (*destroy)(Object*), Call call, Arguments... arguments) const {
    Object* made = nullptr;
    check(call, arguments..., &made);
    return std::unique_ptr<Object, decltype(destroy)>(made, destroy);
  }

  auto blob(auto call, auto... arguments) const { return make(spinir_blob_destroy, call, arguments...); }
  auto shader(auto call, auto... arguments) const { return make(spinir_shader_destroy, call, arguments...); }
  auto translate() const { return shader(spinir_translate, words.data(), words.size(), &options_); }
  void optimize() const { check(spinir_shader_optimize, translate().get(), nullptr); }

  spinir_context* context = nullptr;
  const std::vector<uint32_t>& words;

 private:
  spinir_translate_options options_{};
};

/// `call` gets a warm context and the translated shader.
Feature with_shader(const char* name, void (*call)(const Caller&, spinir_shader*)) {
  return {name, [call](const Input& input) -> Action {
            const auto caller = std::make_shared<Caller>(input);
            return [=, shader = std::shared_ptr(caller->translate())] { call(*caller, shader.get()); };
          }};
}

/// Reads back what `write` makes of the shader.
Feature reading(const char* name, auto write, auto read) {
  return {name, [=](const Input& input) -> Action {
            const auto caller = std::make_shared<Caller>(input);
            const std::shared_ptr blob = caller->blob(write, caller->translate().get());
            return [=] { caller->shader(read, blob->data, blob->size); };
          }};
}

/// Each thread has a context of its own.
Feature on_threads(const char* name, unsigned count) {
  return {name, [count](const Input& input) -> Action {
            return [count, &input] {
              std::vector<std::jthread> threads(count);
              for (std::jthread& thread : threads) {
                thread = std::jthread([&] {
                  const Caller caller(input);
                  for (unsigned i = 0; i < kRepeats; ++i) caller.optimize();
                });
              }
            };
          }};
}

}  // namespace

Input read_input(const std::string& path) {
  tools::ModuleFile file{path};
  file.decode(tools::read_file(path));
  Input input{path, file.words, "", false};
  const auto info = Caller(input).make(spinir_module_info_destroy, spinir_module_inspect, input.words.data(),
                                       input.words.size(), nullptr);
  for (const spinir_entry_point& entry : std::span(info->entry_points, info->num_entry_points)) {
    if (entry.stage != SPINIR_STAGE_COMPUTE && entry.stage != SPINIR_STAGE_KERNEL) continue;
    input.entry = entry.name;
    input.is_kernel = entry.stage == SPINIR_STAGE_KERNEL;
  }
  require(!input.entry.empty(), path, " has no compute shader or kernel");
  return input;
}

std::vector<Feature> c_api_features() {
  using Shader = spinir_shader*;
  return {
      with_shader("Translate", [](const Caller& c, Shader) { c.translate(); }),
      with_shader("Translate and optimise", [](const Caller& c, Shader) { c.optimize(); }),
      {"The same on a new context", [](const Input& input) -> Action { return [&] { Caller(input).optimize(); }; }},
      on_threads("200 of the same on one thread", 1),
      on_threads("200 on each of two threads", 2),
      with_shader("Emit SPIR-V", [](const Caller& c, Shader s) { c.blob(spinir_shader_emit_spirv, s, nullptr); }),
      with_shader("Emit PTX",
                  [](const Caller& c, Shader s) { c.make(spinir_ptx_destroy, spinir_shader_emit_ptx, s, nullptr); }),
      with_shader("Reflect",
                  [](const Caller& c, Shader s) { c.blob(spinir_shader_reflect, s, nullptr, SPINIR_STAGE_ANY); }),
      with_shader("Strip", [](const Caller& c,
                              Shader) { c.blob(spinir_module_strip_non_semantic, c.words.data(), c.words.size()); }),
      with_shader("Clone", [](const Caller& c, Shader s) { c.shader(spinir_shader_clone, s); }),
      with_shader("Validate", [](const Caller& c, Shader s) { c.check(spinir_shader_validate, s); }),
      with_shader("Print", [](const Caller& c, Shader s) { c.blob(spinir_shader_print, s); }),
      reading("Parse", spinir_shader_print, spinir_shader_parse),
      with_shader("Serialise", [](const Caller& c, Shader s) { c.blob(spinir_shader_serialize, s); }),
      reading("Deserialise", spinir_shader_serialize, spinir_shader_deserialize),
  };
}

}  // namespace spinir::benchmark
