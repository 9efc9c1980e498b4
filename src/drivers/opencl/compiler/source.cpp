// From OpenCL C to SPIR-V, through clang and the LLVM-SPIRV translator.

#include <algorithm>
#include <cstring>

#include "drivers/opencl/compiler/editor.h"
#include "drivers/opencl/compiler/prelude.h"
#include "drivers/opencl/compiler/process.h"
#include "pipe/disk_cache.h"

namespace spinir::clc {
namespace {

constexpr Tool kClang{"clang-15", "SPINIR_CLANG", "clang-15"};
constexpr Tool kTranslator{"llvm-spirv-15", "SPINIR_LLVM_SPIRV", "llvm-spirv-15"};
constexpr std::string_view kSourceName = "program.cl";
constexpr std::string_view kPreludeName = "/spinir/prelude.h";

using Arguments = std::vector<std::string>;

void add_macros(Arguments& arguments, const Language& language, const Options& options) {
  // For these targets clang's header would claim every extension.
  arguments.insert(arguments.end(), {"-U__SPIR__", "-U__SPIRV__", "-D__OPENCL_VERSION__=300"});
  if (std::ranges::find(language.c_features, "__opencl_c_images") == language.c_features.end())
    arguments.emplace_back("-U__IMAGE_SUPPORT__");
  std::string known = "-cl-ext=-all";
  for (const std::string_view extension : language.extensions) {
    known += concat(",+", extension);
    arguments.push_back(concat("-D", extension, "=1"));
  }
  for (const std::string_view feature : language.c_features) {
    known += concat(",+", feature);
    if (options.c_version >= 200) arguments.push_back(concat("-D", feature, "=1"));
  }
  arguments.push_back(known);
}

Arguments clang_arguments(const Language& language, const Options& options) {
  Arguments arguments{"-cc1", "-triple=spir64-unknown-unknown", "-xcl", "-no-opaque-pointers", "-nostdsysteminc",
                      // These two declare the built-ins without parsing the large opencl-c.h.
                      "-finclude-default-header", "-fdeclare-opencl-builtins",
                      // No pass of LLVM's runs, since they make integers and intrinsics that the translator lacks. At
                      // -O0 clang would forbid inlining, and leave out the bodies of inline functions.
                      "-O1", "-funroll-loops", "-disable-llvm-passes", "-disable-lifetime-markers", "-relaxed-aliasing",
                      "-disable-free", "-ferror-limit", "20", "-fdebug-compilation-dir=.", "-I."};
  arguments.push_back(concat("-cl-std=CL", options.c_version / 100, ".", options.c_version / 10 % 10));
  const bool keeps_lines = language.source_lines || options.debug_info;
  arguments.emplace_back(keeps_lines ? "-debug-info-kind=line-tables-only" : "-discard-value-names");
  add_macros(arguments, language, options);
  arguments.insert(arguments.end(), options.front_end.begin(), options.front_end.end());
  return arguments;
}

Arguments translator_arguments(const Language& language, const Options& options) {
  std::string extensions = "--spirv-ext=-all";
  for (const std::string_view extension : language.spirv_extensions) extensions += concat(",+", extension);
  Arguments arguments{extensions, "-", "-o", "-"};
  if (options.argument_info) arguments.emplace_back("--preserve-ocl-kernel-arg-type-metadata-through-string");
  return arguments;
}

// Whether a text may come out differently when nothing that we were given has changed.
bool may_depend_on_outside(std::string_view text) {
  std::string letters;
  // A word may be split over lines.
  std::ranges::copy_if(text, std::back_inserter(letters), [](char c) { return c > ' ' && c != '\\'; });
  return std::ranges::any_of(std::array{"include", "import", "__TIME", "__DATE__"},
                             [&](const char* word) { return letters.find(word) != std::string::npos; });
}

/// The source and its embedded headers, as files that clang sees under their own names.
class Sources {
 public:
  Sources(std::string_view source, std::span<const Header> headers) {
    // Of several headers with one name the first counts, and for clang the last does.
    std::for_each(headers.rbegin(), headers.rend(), [&](const Header& header) {
      require(header.name.find(';') == std::string::npos, "a header's name cannot have a semicolon: ", header.name);
      add(concat(header.name.starts_with('/') ? "" : "./", header.name), header.source);
    });
    add(kPreludeName, kPrelude);
    add(kSourceName, source);
    arguments_.insert(arguments_.end(), {"-include", std::string(kPreludeName), std::string(kSourceName), "-o", "-"});
  }

  Process start_clang(Arguments arguments, const char* action, const File& output) const {
    arguments.emplace_back(action);
    arguments.insert(arguments.end(), arguments_.begin(), arguments_.end());
    return {kClang, arguments, File(), output, files_};
  }

 private:
  void add(std::string_view name, std::string_view text) {
    arguments_.insert(arguments_.end(), {"-remap-file", concat(name, ";", files_.emplace_back(text).path())});
  }

  std::vector<File> files_;
  Arguments arguments_;
};

/// What the two tools made. The cache holds it as the messages, a zero byte and the module.
struct Output {
  static Output unpack(std::span<const std::byte> blob) {
    const std::string_view text(reinterpret_cast<const char*>(blob.data()), blob.size());
    const size_t end = text.find('\0');
    return {std::string(text.substr(0, end)), std::string(text.substr(end + 1))};
  }
  std::string pack() const { return std::string(messages, 0, messages.find('\0')) + '\0' + module; }

  std::string messages;
  std::string module;  ///< Empty if compiling failed.
};

Output run_tools(const Sources& sources, const Arguments& for_clang, const Arguments& for_translator) {
  // Both start at once, because loading LLVM takes longer than most programs do.
  auto [reading, writing] = File::pipe();
  const File module;
  Process clang = sources.start_clang(for_clang, "-emit-llvm-bc", writing);
  writing.close();
  // If the translator cannot start, the pipe must close before clang is waited for.
  Process translator(kTranslator, for_translator, File(std::move(reading)), module);
  const bool compiled = clang.wait();
  const bool translated = translator.wait();
  if (!compiled) return {clang.messages(), {}};
  return {clang.messages() + translator.messages(), translated ? module.contents() : ""};
}

Output run_or_recall(const Language& language, std::string_view source, std::span<const Header> headers,
                     const Options& options) {
  const Sources sources(source, headers);
  const Arguments for_clang = clang_arguments(language, options);
  const Arguments for_translator = translator_arguments(language, options);
  pipe::CacheKey key("opencl-c");
  key.add(kClang.command()).add(kTranslator.command()).add(kPrelude).add(source);
  for (const Arguments* arguments : {&for_clang, &for_translator}) {
    for (const std::string& argument : *arguments) key.add(argument);
  }
  if (may_depend_on_outside(source) || std::ranges::any_of(options.front_end, may_depend_on_outside)) {
    const File expanded;
    Process preprocessor = sources.start_clang(for_clang, "-E", expanded);
    if (!preprocessor.wait()) return {preprocessor.messages(), {}};
    key.add(expanded.contents()).add(preprocessor.messages());
  }

  const pipe::DiskCache cache = pipe::DiskCache::from_environment();
  if (const auto blob = cache.load(key)) return Output::unpack(*blob);
  Output output = run_tools(sources, for_clang, for_translator);
  if (const std::string blob = output.pack(); !output.module.empty()) cache.store(key, std::as_bytes(std::span(blob)));
  return output;
}

// OpLine has all that we use, and the linker mishandles the rest.
void remove_debug_instructions(const spv::Module& module, Editor& editor) {
  spv::Id set = 0;
  for (const spv::Instruction op : module.instructions()) {
    if (op.is<spv::ExtInstImport>() && op.as<spv::ExtInstImport>().name() == "OpenCL.DebugInfo.100")
      set = op.result_id();
    if (set != 0 && (op.is<spv::ExtInst>() ? op.as<spv::ExtInst>().set() : op.result_id()) == set) editor.remove(op);
  }
}

bool has_body(spv::Instruction function) {
  while (!function.is<spv::Label>() && !function.is<spv::FunctionEnd>()) function = function.next();
  return function.is<spv::Label>();
}

// Any number of units may have these: a C99 inline definition, which arrives as an import with a body, and the
// functions that the translator makes of LLVM's intrinsics.
void share_definitions(const spv::Module& module, Editor& editor) {
  for (const spv::Function function : module.functions) {
    const spv::Annotation* linkage = module.find(function.result(), spv::Decoration::LinkageAttributes);
    if (!linkage || !has_body(function)) continue;
    uint32_t& type = editor.words(linkage->instruction).back();
    if (spv::LinkageType{type} != spv::LinkageType::Import && !linkage->operands().string().starts_with("spirv."))
      continue;
    type = static_cast<uint32_t>(spv::LinkageType::LinkOnceODR);
    editor.add_extension("SPV_KHR_linkonce_odr");
  }
}

}  // namespace

Binary compile_source(const Language& language, std::string_view source, std::span<const Header> headers,
                      const Options& options, std::string& log) {
  const Output output = run_or_recall(language, source, headers, options);
  log += output.messages;
  require(!output.module.empty(), "the source did not compile");

  const Binary translated = Binary::read(std::as_bytes(std::span(output.module)));
  const Index index(translated.words);
  Editor editor(index.module);
  remove_debug_instructions(index.module, editor);
  share_definitions(index.module, editor);
  Facts facts;
  facts.apply(options);
  for (const spv::EntryPointInfo& kernel : index.module.entry_points) facts.from_source.emplace(kernel.name);
  if (options.uniform_work_groups || options.c_version < 200) facts.uniform = facts.from_source;
  return editor.finish(facts);
}

}  // namespace spinir::clc
