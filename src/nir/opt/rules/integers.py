"""Rules for integers and booleans. The literal -1 has every bit set, so it is also true."""

from .model import a, b, c, k, m, op, power_of_two, rule, sized

# Sums and products.
rule(op.iadd(a, 0), a)
rule(op.iadd(op.isub(a, b), b), a)
rule(op.iadd(op.ineg(a), a), 0)
rule(op.iadd(op.isub(k, a), m), op.isub(op.iadd(k, m), a))
rule(op.iadd(a, op.ineg(b)), op.isub(a, b))
rule(op.isub(a, a), 0)
rule(op.isub(0, a), op.ineg(a))
rule(op.isub(a, k), op.iadd(a, op.ineg(k)))
rule(op.isub(op.iadd(a, b), b), a)
rule(op.isub(a, op.iadd(a, b)), op.ineg(b))
rule(op.isub(a, op.isub(a, b)), b)
rule(op.isub(a, op.ineg(b)), op.iadd(a, b))
rule(op.isub(k, op.iadd(a, m)), op.isub(op.isub(k, m), a))
rule(op.isub(op.iadd(a, b), op.iadd(a, c)), op.isub(b, c))
rule(op.ineg(op.ineg(a)), a)
rule(op.ineg(op.isub(a, b)), op.isub(b, a))
rule(op.iabs(op.iabs(a)), op.iabs(a))
rule(op.iabs(op.ineg(a)), op.iabs(a))
rule(op.isign(op.isign(a)), op.isign(a))
rule(op.imul(a, 0), 0)
rule(op.imul(a, 1), a)
rule(op.imul(a, -1), op.ineg(a))
rule(op.imul(op.ineg(a), k), op.imul(a, op.ineg(k)))
rule(op.imul(op.ishl(a, k), m), op.imul(a, op.ishl(m, k)))
rule(op.imul(a, power_of_two), op.ishl(a, op.find_lsb(power_of_two)))
rule(op.umul_high(a, 0), 0)
rule(op.umul_high(a, 1), 0)
rule(op.imul_high(a, 0), 0)
for name in ("iadd_sat", "uadd_sat", "isub_sat", "usub_sat"):
    rule(op[name](a, 0), a)
rule(op.uadd_carry(a, 0), 0)
rule(op.usub_borrow(a, 0), 0)

# Quotients.
rule(op.udiv(a, power_of_two), op.ushr(a, op.find_lsb(power_of_two)))
rule(op.umod(a, power_of_two), op.iand(a, op.iadd(power_of_two, -1)))
rule(op.idiv(a, 1), a)
rule(op.idiv(a, -1), op.ineg(a))
for name in ("imod", "irem"):
    rule(op[name](a, 1), 0)
    rule(op[name](a, -1), 0)
for name in ("udiv", "idiv", "umod", "imod", "irem"):
    rule(op[name](0, a), 0)

# Bits.
for name, dual, neutral in (("iand", "ior", -1), ("ior", "iand", 0)):
    rule(op[name](a, a), a)
    rule(op[name](a, neutral), a)
    rule(op[name](a, ~neutral), ~neutral)
    rule(op[name](a, op.inot(a)), ~neutral)
    rule(op[name](a, op[dual](a, b)), a)
    rule(op[name](a, op[name](a, b)), op[name](a, b))
    rule(op[name](a, op[dual](op.inot(a), b)), op[name](a, b))
    rule(op[name](op.inot(a), op[dual](a, b)), op[name](op.inot(a), b))
    rule(op[name](op.inot(a), op.inot(b)), op.inot(op[dual](a, b)))
rule(op.ixor(a, a), 0)
rule(op.ixor(a, 0), a)
rule(op.ixor(a, -1), op.inot(a))
rule(op.ixor(a, op.ixor(a, b)), b)
rule(op.inot(op.inot(a)), a)
for name in ("ishl", "ishr", "ushr", "urol"):
    rule(op[name](a, 0), a)
    rule(op[name](0, a), 0)
    rule(op[name](sized(a, 32), op.iand(b, 31)), op[name](a, b))
    rule(op[name](sized(a, 64), op.iand(b, 63)), op[name](a, b))
rule(op.ushr(op.ishl(a, k), k), op.iand(a, op.ushr(-1, k)))
rule(op.ishl(op.ushr(a, k), k), op.iand(a, op.ishl(-1, k)))
rule(op.ishl(op.ishr(a, k), k), op.iand(a, op.ishl(-1, k)))
rule(op.ishl(op.ishl(a, k), m), op.imul(a, op.ishl(op.ishl(1, k), m)))
rule(op.ishl(op.imul(a, k), m), op.imul(a, op.ishl(k, m)))
rule(op.iand(op.ushr(sized(a, 32), 24), 0xFF), op.ushr(a, 24))
rule(op.iand(op.ushr(sized(a, 32), 16), 0xFFFF), op.ushr(a, 16))
rule(op.iand(op.ushr(sized(a, 32), 31), 1), op.ushr(a, 31))
rule(op.bitfield_reverse(op.bitfield_reverse(a)), a)

# Extremes.
for name, dual in (("imin", "imax"), ("imax", "imin"), ("umin", "umax"), ("umax", "umin")):
    rule(op[name](a, a), a)
    rule(op[name](a, op[name](a, b)), op[name](a, b))
    rule(op[name](a, op[dual](a, b)), a)
rule(op.umin(a, 0), 0)
rule(op.umin(a, -1), a)
rule(op.umax(a, 0), a)
rule(op.imax(a, op.ineg(a)), op.iabs(a))

for name in ("iadd", "imul", "iand", "ior", "ixor", "imin", "imax", "umin", "umax"):
    rule(op[name](op[name](a, k), m), op[name](a, op[name](k, m)))

# Comparisons.
for holds, fails in (("ieq", "ine"), ("ige", "ilt"), ("uge", "ult")):
    rule(op[holds](a, a), True)
    rule(op[fails](a, a), False)
    rule(op.inot(op[holds](a, b)), op[fails](a, b))
    rule(op.inot(op[fails](a, b)), op[holds](a, b))
rule(op.ult(a, 0), False)
rule(op.uge(a, 0), True)
rule(op.ult(0, a), op.ine(a, 0))
rule(op.uge(0, a), op.ieq(a, 0))
rule(op.ult(a, 1), op.ieq(a, 0))
rule(op.uge(a, 1), op.ine(a, 0))
for name, joins in (("ieq", "iand"), ("ine", "ior")):
    rule(op[joins](op[name](sized(a, 32), 0), op[name](b, 0)), op[name](op.ior(a, b), 0))
rule(op.ieq(a, True), a)
rule(op.ieq(a, False), op.inot(a))
rule(op.ine(a, False), a)
rule(op.ine(a, True), op.inot(a))
for name in ("ieq", "ine"):
    rule(op[name](op.iadd(a, k), m), op[name](a, op.isub(m, k)))
    rule(op[name](op.ixor(a, k), m), op[name](a, op.ixor(m, k)))
    rule(op[name](op.ineg(a), k), op[name](a, op.ineg(k)))
    rule(op[name](op.isub(a, b), 0), op[name](a, b))
    rule(op[name](op.ixor(a, b), 0), op[name](a, b))
    rule(op[name](op.iadd(a, b), a), op[name](b, 0))
    rule(op[name](op.b2i(a), op.b2i(b)), op[name](a, b))
    for convert in ("i2i", "u2u"):
        rule(op[name](sized(op[convert](sized(a, 8 | 16)), 32 | 64), 0), op[name](a, 0))
        rule(op[name](sized(op[convert](sized(a, 32)), 64), 0), op[name](a, 0))
for name in ("ieq", "ine", "ilt", "ige", "ult", "uge"):
    rule(op[name](op.b2i(a), k), op.bcsel(a, op[name](1, k), op[name](0, k)))

# Conversions.
for name in ("iand", "ior", "ixor"):
    rule(op[name](op.b2i(a), op.b2i(b)), op.b2i(op[name](a, b)))
rule(op.iand(op.b2i(a), 1), op.b2i(a))
for outer in ("i2i", "u2u"):
    rule(op[outer](a), a)
    rule(op[outer](op.b2i(a)), op.b2i(a))
    for inner in ("i2i", "u2u"):
        for narrow, wide in ((8, 16 | 32 | 64), (8 | 16, 32 | 64), (8 | 16 | 32, 64)):
            # What the outer one keeps, the inner one has made.
            rule(sized(op[outer](sized(op[inner](a), wide)), narrow), op[inner](a))
            if (outer, inner) != ("u2u", "i2i"):
                rule(op[outer](sized(op[inner](sized(a, narrow)), wide)), op[inner](a))
