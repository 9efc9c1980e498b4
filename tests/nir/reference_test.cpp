// Keeps the generated pages of the manual in step with the code.

#include "spinir/nir/pass_queue.h"
#include "spinir/util/error.h"
#include "support/snapshot.h"

namespace spinir::nir {
namespace {

TEST(Manual, ListsEveryOp) { test::expect_snapshot("docs/op-reference.rst", test::read_file(SPINIR_OP_REFERENCE)); }

TEST(Manual, ListsEveryPass) {
  std::string page =
      ".. Generated from src/nir/pass_table.cpp: run the NIR tests with SPINIR_UPDATE=1 to refresh it.\n\n"
      "Named passes\n============\n\nThe passes that a :doc:`spec <passes>` can name, with the keys of their "
      "options.\n";
  for (const NamedPass& pass : named_passes())
    page += concat("\n``", pass.name, pass.keys.empty() ? "" : concat("(", pass.keys, ")"), "``\n   ", pass.doc, "\n");
  test::expect_snapshot("docs/pass-reference.rst", page);
}

}  // namespace
}  // namespace spinir::nir
