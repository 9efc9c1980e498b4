#include <cstdio>
#include <cstdlib>

#include "tools/common/files.h"
#include "tools/spirv2nir/batch.h"
#include "tools/spirv2nir/job.h"

int main(int argc, char** argv) {
  using namespace spinir;
  try {
    const spirv2nir::Arguments arguments = spirv2nir::parse_arguments(argc, argv);
    if (arguments.is_batch) return run_batch(arguments) ? EXIT_SUCCESS : EXIT_FAILURE;
    const std::optional<std::string> output = make_job(arguments)(arguments.inputs[0]);
    if (output) tools::write_file(arguments.output.value_or("-"), *output);
    return output ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::bad_alloc&) {
    std::fputs("spirv2nir: error: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "spirv2nir: error: %s\n", error.what());
  }
  return EXIT_FAILURE;
}
