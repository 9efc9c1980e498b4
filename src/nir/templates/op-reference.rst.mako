<%
    def operand(item):
        bits = item.bits if item.bits > 1 else ""
        return f"{item.kind}{bits}" + (f"x{item.components}" if item.components and item.kind != "bool" else "")

    def signature(op):
        srcs = [f"{src.name}: {operand(src)}" for src in op.srcs] + ["..."] * ("variadic" in op.properties)
        constants = ", ".join(op.refs + op.indices)
        name = "@" * (op.kind == "intrinsic") + op.name
        return f"{name}({', '.join(srcs)})" + f" [{constants}]" * bool(constants) + (f" -> {operand(op.dest)}" if op.dest else "")

    def text(doc):
        """Table rows quote code as C++ comments do, and use stars for products."""
        return " ".join(doc.split()).replace("*", "\\*").replace("|", "\\|").replace("`", "``")

    def notes(op):
        shown = [p for p in op.properties if p != "variadic" and not (op.kind == "alu" and p.startswith("can_"))]
        return f" *({', '.join(shown)})*" if shown else ""

    SECTIONS = {
        "Values and calls": lambda op: op.kind in ("load_const", "undef", "phi", "call"),
        "Derefs": lambda op: op.kind == "deref",
        "ALU ops": lambda op: op.kind == "alu",
        "Tex ops": lambda op: op.kind == "tex",
        "Intrinsics": lambda op: op.kind == "intrinsic" and "system_value" not in op.properties,
    }
%>\
.. Generated from src/nir/tables: run the NIR tests with SPINIR_UPDATE=1 to refresh it.

NIR op reference
================

An entry reads ``name(source: rule, ...) [refs and indices] -> result``. A rule is a kind, then the bit size and
``xN`` components where the op fixes them. The operands of an ALU op that have no bit size share one, and those without
a component count work per component. Every ALU op can be eliminated and reordered. `Enums`_ explains the kinds, under
``OperandKind``, and the properties that follow an entry, under ``OpProperty``.
% for title, belongs in SECTIONS.items():

${title}
${"-" * len(title)}
  % for op in filter(belongs, OPS):

``${signature(op)}``
   ${text(op.doc)}${notes(op)}
  % endfor
% endfor

System values
-------------

Each can be eliminated and reordered, and may be loaded at another bit size.

% for op in OPS:
  % if "system_value" in op.properties:
- ``${signature(op)}``
  % endif
% endfor

Indices
-------

% for index, type in INDICES.items():
- ``${index}``: ${{"uint32_t": "a number", "bool": "true or false", "Op": "an ALU op"}.get(type, f"``{type}``")}
% endfor

Enums
-----
% for enum in ENUMS:

``${enum.name}``${" (flags)" * enum.flags}
   ${text(enum.doc)}

   ${", ".join(f"``{value}``" for value in enum.values)}
% endfor
