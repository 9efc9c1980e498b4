#include "drivers/opencl/compiler/process.h"
#include "interfaces.h"
#include "spinir/util/error.h"

namespace spinir::benchmark {
namespace {

using Arguments = std::vector<std::string>;

Action running(const char* program, const Arguments& arguments) {
  return [=] {
    clc::Process process({program, "", ""}, arguments, clc::File(), clc::File());
    const bool succeeded = process.wait();
    require(succeeded, process.messages());
  };
}

Feature spirv2nir(const Arguments& options) {
  std::string name = "spirv2nir";
  for (const std::string& option : options) name += " " + option;
  return {name, [options](const Input& input) {
            Arguments arguments = options;
            arguments.insert(arguments.end(), {"--entry", input.entry, input.path});
            return running(SPIRV2NIR, arguments);
          }};
}

}  // namespace

std::vector<Feature> tool_features() {
  return {spirv2nir({}), spirv2nir({"--optimize"}), spirv2nir({"--emit", "spirv"}), spirv2nir({"--emit", "ptx"}),
          spirv2nir({"--reflect"})};
}

}  // namespace spinir::benchmark
