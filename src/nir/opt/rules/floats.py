"""Rules for floats. None applies to an op that flushes denormals, saturates, or rounds other than to nearest even."""

from .model import a, b, c, float_power_of_two, k, m, normal, op, other_normal, rule, sized

FINITE = "nnan ninf"
REAL = "nnan ninf nsz reassoc"

# Signs.
rule(op.fneg(op.fneg(a)), a)
rule(op.fneg(op.fsub(a, b)), op.fsub(b, a), "nsz")
rule(op.fneg(op.fmul(a, k)), op.fmul(a, op.fneg(k)))
for name in ("fabs", "fcos", "fisfinite", "fisnormal"):
    rule(op[name](op.fneg(a)), op[name](a))
    rule(op[name](op.fabs(a)), op[name](a))
for inner in (op.fsat(a), op.b2f(a), op.u2f(a), op.fexp2(a), op.fmul(a, a)):
    rule(op.fabs(inner), inner)

# Sums.
for zero in (0.0, -0.0):
    rule(op.fadd(a, zero), a, "" if str(zero) == "-0.0" else "nsz")
    rule(op.fmul(a, zero), 0.0, "nnan ninf nsz")
    rule(op.fsub(zero, a), op.fneg(a), "" if str(zero) == "-0.0" else "nsz")
    rule(op.ffma(a, zero, b), b, "nnan ninf nsz")
    rule(op.ffma(a, b, zero), op.fmul(a, b), "nsz")
    rule(op.fdiv(zero, a), 0.0, "nnan nsz")
rule(op.fadd(op.fneg(a), a), 0.0, FINITE)
rule(op.fadd(op.fsub(a, b), b), a, REAL)
rule(op.fadd(op.fadd(a, k), m), op.fadd(a, op.fadd(k, m)), "reassoc")
rule(op.fadd(op.fsub(k, a), m), op.fsub(op.fadd(k, m), a), "reassoc")
rule(op.fadd(a, op.fneg(b)), op.fsub(a, b))
rule(op.fadd(op.fmul(a, k), op.fmul(a, m)), op.fmul(a, op.fadd(k, m)), REAL)
rule(op.fadd(op.fmul(a, k), a), op.fmul(a, op.fadd(k, 1.0)), REAL)
rule(op.fsub(a, a), 0.0, FINITE)
rule(op.fsub(a, k), op.fadd(a, op.fneg(k)))
rule(op.fsub(a, op.fneg(b)), op.fadd(a, b))
rule(op.fsub(op.fadd(a, b), b), a, REAL)
rule(op.fsub(a, op.fadd(a, b)), op.fneg(b), REAL)
rule(op.fsub(a, op.fsub(a, b)), b, REAL)
rule(op.fsub(k, op.fadd(a, m)), op.fsub(op.fsub(k, m), a), "reassoc nsz")
rule(op.fsub(k, op.fsub(m, a)), op.fadd(a, op.fsub(k, m)), "reassoc nsz")
rule(op.fsub(a, op.ffloor(a)), op.ffract(a))
rule(op.fsub(1.0, op.b2f(a)), op.b2f(op.inot(a)))

# Products and quotients.
rule(op.fmul(a, 1.0), a)
rule(op.fmul(a, -1.0), op.fneg(a))
rule(op.fmul(op.fneg(a), op.fneg(b)), op.fmul(a, b))
rule(op.fmul(op.fabs(a), op.fabs(a)), op.fmul(a, a))
rule(op.fmul(op.fneg(a), k), op.fmul(a, op.fneg(k)))
rule(op.fmul(op.fmul(a, normal), other_normal), op.fmul(a, op.fmul(normal, other_normal)), "reassoc")
rule(op.fmul(op.fdiv(a, normal), other_normal), op.fmul(a, op.fdiv(other_normal, normal)), "reassoc arcp")
rule(op.fmul(op.fsqrt(a), op.fsqrt(a)), a, REAL)
rule(op.fmul(op.fsign(a), op.fabs(a)), a, "nnan")
rule(op.fmul(op.b2f(a), op.b2f(b)), op.b2f(op.iand(a, b)))
rule(op.fdiv(a, float_power_of_two), op.fmul(a, op.frcp(float_power_of_two)))
rule(op.fdiv(a, normal), op.fmul(a, op.frcp(normal)), "arcp")
rule(op.fdiv(1.0, a), op.frcp(a), "arcp")
rule(op.fdiv(op.fneg(a), op.fneg(b)), op.fdiv(a, b))
rule(op.frcp(op.frcp(a)), a, "arcp reassoc")
rule(op.frcp(op.fsqrt(a)), op.frsq(a), "contract")
rule(op.frcp(op.frsq(a)), op.fsqrt(a), "arcp reassoc")
rule(op.ffma(a, 1.0, b), op.fadd(a, b))
rule(op.ffma(a, -1.0, b), op.fsub(b, a))
rule(op.ffma(op.fneg(a), op.fneg(b), c), op.ffma(a, b, c))
rule(op.ffma(k, m, a), op.fadd(a, op.fmul(k, m)), "contract")
rule(op.flrp(a, b, 0.0), a, "nnan ninf nsz")
rule(op.flrp(a, b, 1.0), b, "nnan ninf nsz")
rule(op.flrp(0.0, a, b), op.fmul(a, b), "nnan ninf nsz")
rule(op.flrp(a, a, b), a, REAL)
rule(op.flrp(a, b, op.b2f(c)), op.bcsel(c, b, a), "nnan ninf nsz")
rule(op.ldexp(a, 0), a)

# Powers.
rule(op.fpow(a, 0.0), 1.0)
rule(op.fpow(a, 1.0), a)
rule(op.fpow(a, 2.0), op.fmul(a, a), "reassoc")
rule(op.fpow(a, 0.5), op.fsqrt(a), REAL)
rule(op.fpow(a, -1.0), op.frcp(a), "reassoc")
rule(op.fpow(2.0, a), op.fexp2(a), "reassoc")
rule(op.fexp2(op.flog2(a)), a, REAL)
rule(op.flog2(op.fexp2(a)), a, REAL)
rule(op.fexp2(op.fmul(op.flog2(a), b)), op.fpow(a, b), REAL)

# Extremes.
for name in ("fmin", "fmax"):
    rule(op[name](a, a), a)
    rule(op[name](a, op[name](a, b)), op[name](a, b))
    rule(op[name](op[name](a, k), m), op[name](a, op[name](k, m)))
rule(op.fmin(op.fmax(a, 0.0), 1.0), op.fsat(a))
rule(op.fmax(op.fmin(a, 1.0), 0.0), op.fsat(a), "nnan")
rule(op.fmax(a, op.fneg(a)), op.fabs(a))
for inner in (op.fsat(a), op.b2f(a)):
    rule(op.fsat(inner), inner)
    rule(op.fmax(inner, 0.0), inner)
    rule(op.fmin(inner, 1.0), inner)
for inner in (op.fabs(a), op.fmul(a, a), op.fexp2(a)):
    rule(op.fmax(inner, 0.0), inner, "nnan")
rule(op.fsat(op.fmax(a, 0.0)), op.fsat(a))
rule(op.fsat(op.fmin(a, 1.0)), op.fsat(a), "nnan")

# Whole numbers.
ROUNDINGS = ("ffloor", "fceil", "ftrunc", "fround_even")
for inner in (op[name](a) for name in (*ROUNDINGS, "i2f", "u2f", "b2f")):
    for name in ROUNDINGS:
        rule(op[name](inner), inner)
rule(op.fsign(op.fsign(a)), op.fsign(a))
for name in ("f2i", "f2u"):
    rule(op[name](op.b2f(a)), op.b2i(a))
for name in ("i2f", "u2f"):
    rule(op[name](op.b2i(a)), op.b2f(a))
rule(op.f2f(a), a)
rule(op.f2f(op.b2f(a)), op.b2f(a))
rule(op.f2f(sized(op.f2f(sized(a, 16)), 32)), op.f2f(a))
rule(op.f2f(sized(op.f2f(a), 64)), op.f2f(a))

# Comparisons. A value is never compared with itself here, since that is how NaN is tested for.
rule(op.inot(op.feq(a, b)), op.fneu(a, b))
rule(op.inot(op.fneu(a, b)), op.feq(a, b))
rule(op.inot(op.flt(a, b)), op.fge(a, b), "nnan")
rule(op.inot(op.fge(a, b)), op.flt(a, b), "nnan")
for name in ("flt", "fge", "feq", "fneu"):
    rule(op[name](op.fneg(a), op.fneg(b)), op[name](b, a))
    rule(op[name](op.fneg(a), k), op[name](op.fneg(k), a))
    rule(op[name](op.b2f(a), k), op.bcsel(a, op[name](1.0, k), op[name](0.0, k)))
    rule(op[name](op.fsub(a, b), 0.0), op[name](a, b), "ninf")
for name in ("flt", "fge"):
    rule(op[name](k, op.fneg(a)), op[name](a, op.fneg(k)))
    rule(op[name](k, op.b2f(a)), op.bcsel(a, op[name](k, 1.0), op[name](k, 0.0)))
    rule(op[name](0.0, op.fsub(a, b)), op[name](b, a), "ninf")
rule(op.flt(0.0, op.fmax(a, 0.0)), op.flt(0.0, a))
rule(op.flt(0.0, op.fsat(a)), op.flt(0.0, a))
rule(op.feq(op.fabs(a), 0.0), op.feq(a, 0.0))
rule(op.fneu(op.fabs(a), 0.0), op.fneu(a, 0.0))
