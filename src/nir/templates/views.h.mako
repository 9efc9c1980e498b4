// Generated from src/nir/tables.
#pragma once

#include "spinir/nir/instr.h"

namespace spinir::nir {

// A view adds names, and no data, to the instructions of one op. Get one from Instr::as() or Instr::try_as().
% for op in OPS:
  % if op.kind in ("intrinsic", "deref", "call"):

/// ${op.doc}
struct ${op.view} : Instr {
  static constexpr bool matches(Op other) { return other == Op::${op.name}; }
    % if op.indices:
  struct Indices {
      % for index in op.indices:
    ${INDICES[index]} ${index}{};
      % endfor
  };
    % endif
    % for src in op.srcs:
  Def* ${src.name}() const { return src(${loop.index}); }
    % endfor
    % for ref in op.refs:
      % if ref != "type":
  ${REFS[ref]}* ${ref}() const { return static_cast<${REFS[ref]}*>(refs()[${loop.index}]); }
      % endif
    % endfor
    % for index in op.indices:
  ${INDICES[index]} ${index}() const { return static_cast<${INDICES[index]}>(index_words(${len(op.refs)})[${loop.index}]); }
    % endfor
};
  % endif
% endfor

}  // namespace spinir::nir
