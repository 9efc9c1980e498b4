// Generated from src/nir/tables: one method of Builder for each op.
% for op in OPS:
  % if op.builder and op.kind == "alu":
<%
    params = [f"AluSrc {src.name}" for src in op.srcs]
    args = ", ".join(src.name for src in op.srcs)
%>\
/// ${op.doc}
    % if "conversion" in op.properties:
Def* ${op.name}(Def* a, unsigned bits) { return convert(Op::${op.name}, a, bits); }
    % else:
Def* ${op.name}(${", ".join(params)}) { return alu(Op::${op.name}, {${args}}); }
    % endif
  % elif op.builder:
<%
    params = [f"Def* {src.name}" for src in op.srcs]
    same = [src.name for src in op.srcs if src.kind == "same"]
    if "variadic" in op.properties:
        params.append("std::span<Def* const> rest")
    params += [f"{REFS[ref]}* {ref}" for ref in op.refs]
    if not op.dest:
        shape = "{}"
    elif op.dest.bits and op.dest.components:
        shape = f"{{{op.dest.bits}, {op.dest.components}}}"
    elif same:
        shape = f"{same[0]}->shape"
    else:
        shape = "shape"
        params.insert(0, "Shape shape")
    if op.indices:
        params.append(f"const {op.view}::Indices& indices = {{}}")
    srcs, refs = ", ".join(src.name for src in op.srcs), ", ".join(op.refs)
    indices = ", ".join(f"static_cast<uint32_t>(indices.{index})" for index in op.indices)
    rest = ", rest" if "variadic" in op.properties else ""
%>\
/// ${op.doc}
Instr* ${op.name}(${", ".join(params)}) {
  return emit_sized(Op::${op.name}, ${shape}, {${srcs}}, {${refs}}, ${len(op.indices)}, {${indices}}${rest});
}
  % endif
% endfor
