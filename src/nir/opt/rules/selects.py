"""Rules for bcsel. A constant condition and equal choices are not among them, since those hold for pointers too."""

from .model import a, b, c, d, j, k, m, op, rule, sized

rule(op.bcsel(op.inot(a), b, c), op.bcsel(a, c, b))
rule(op.bcsel(a, op.bcsel(a, b, c), d), op.bcsel(a, b, d))
rule(op.bcsel(a, b, op.bcsel(a, c, d)), op.bcsel(a, b, d))
rule(op.bcsel(a, True, False), a)
rule(op.bcsel(a, False, True), op.inot(a))
rule(op.bcsel(a, b, False), op.iand(a, b))
rule(op.bcsel(a, True, b), op.ior(a, b))
rule(op.bcsel(a, b, a), op.iand(a, b))
rule(op.bcsel(a, a, b), op.ior(a, b))
rule(op.bcsel(a, sized(1, 8 | 16 | 32 | 64), 0), op.b2i(a))
rule(op.bcsel(a, 1.0, 0.0), op.b2f(a))
rule(op.bcsel(op.ieq(a, b), a, b), b)
rule(op.bcsel(op.ine(a, b), a, b), a)

for less, at_least, smaller, larger, needs in (
    ("ilt", "ige", "imin", "imax", ""),
    ("ult", "uge", "umin", "umax", ""),
    ("flt", "fge", "fmin", "fmax", "nnan nsz"),
):
    rule(op.bcsel(op[less](a, b), a, b), op[smaller](a, b), needs)
    rule(op.bcsel(op[less](a, b), b, a), op[larger](a, b), needs)
    rule(op.bcsel(op[at_least](a, b), a, b), op[larger](a, b), needs)
    rule(op.bcsel(op[at_least](a, b), b, a), op[smaller](a, b), needs)
rule(op.bcsel(op.ilt(a, 0), op.ineg(a), a), op.iabs(a))
rule(op.bcsel(op.flt(a, 0.0), op.fneg(a), a), op.fabs(a), "nnan nsz")

# An op on a choice of constants is a choice of constants.
for name in ("ieq", "ine", "ilt", "ige", "ult", "uge", "feq", "fneu", "flt", "fge"):
    rule(op[name](op.bcsel(a, k, m), j), op.bcsel(a, op[name](k, j), op[name](m, j)))
for name in ("i2f", "u2f", "f2i", "f2u", "inot"):
    rule(op[name](op.bcsel(a, k, m)), op.bcsel(a, op[name](k), op[name](m)))
