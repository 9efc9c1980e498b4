// random-dump SEED FILE: saves the module of a seed, and prints the values of its specialisation constants.
#include <cstdio>
#include <cstdlib>

#include "random/seeds.h"

int main(int argc, char** argv) {
  using namespace spinir::test::random;
  if (argc != 3) {
    std::fputs("usage: random-dump SEED FILE\n", stderr);
    return 2;
  }
  const uint64_t seed = std::strtoull(argv[1], nullptr, 10);
  const Program program = generate(flavour_of(seed), seed);
  FILE* file = std::fopen(argv[2], "wb");
  if (!file || std::fwrite(program.words.data(), 4, program.words.size(), file) != program.words.size() ||
      std::fclose(file) != 0) {
    std::perror(argv[2]);
    return 1;
  }
  for (const auto& [id, bits] : program.spec_values) std::printf("--spec %u=%#x\n", id, static_cast<uint32_t>(bits));
}
