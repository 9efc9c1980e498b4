#pragma once

#include "random/program.h"
#include "spinir/nir/shader.h"
#include "vtn/vtn.h"

namespace spinir::test::random {

/// Translates and validates. The program's specialisation is applied unless the options leave the constants open.
nir::ShaderPtr translate(const Program& program, vtn::Options options = {});

/// Runs a form of the program on the interpreter. Set 1 holds the bindings of set 0 again, in reverse order.
Results interpret(const Program& program, const nir::Shader& shader);

/// The results of the program as vtn leaves it. A race, or the use of an undefined value, throws.
Results reference_results(const Program& program);

}  // namespace spinir::test::random
