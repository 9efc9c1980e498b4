"""ALU ops. Operands without a bit size share one; those without a component count work per component."""

from .model import Op, Operand

OPS: list[Op] = []
COMMUTATIVE = "commutative"
ASSOCIATIVE = "commutative associative"
DOT_SIZES = (2, 3, 4, 8, 16)


def alu(name: str, signature: str, doc: str, properties: str = "") -> None:
    srcs, dest = signature.split("->")
    operands = [Operand.parse(letter, text) for letter, text in zip("abcd", srcs.split(), strict=False)]
    all_properties = ["can_eliminate", "can_reorder", *properties.split()]
    op = Op(name, "alu", doc, operands, Operand.parse("", dest.strip()), properties=all_properties)
    op.builder = "variadic" not in properties
    OPS.append(op)


alu("mov", "any -> any", "a, through its swizzle.")
alu("vec", "-> bits", "One component from each source.", "variadic")
alu("bcsel", "bool any any -> any", "b where a is true, else c.")

alu("i2i", "int -> int", "Sign-extends or truncates.", "conversion")
alu("u2u", "uint -> uint", "Zero-extends or truncates.", "conversion")
alu("i2f", "int -> float", "Converts, with the instruction's rounding.", "conversion")
alu("u2f", "uint -> float", "Converts, with the instruction's rounding.", "conversion")
alu("f2i", "float -> int", "Converts. Out of range is undefined unless it saturates; then NaN gives 0.", "conversion")
alu("f2u", "float -> uint", "Converts. Out of range is undefined unless it saturates; then NaN gives 0.", "conversion")
alu("f2f", "float -> float", "Converts, with the instruction's rounding.", "conversion")
alu("b2i", "bool -> int", "1 or 0.", "conversion")
alu("b2f", "bool -> float", "1.0 or 0.0.", "conversion")
for small, bits in (("bf", 16), ("e4m3fn", 8), ("e5m2", 8)):
    alu(f"{small}2f", f"uint{bits} -> float32", f"Widens the {small} encoding, exactly.")
    alu(f"f2{small}", f"float -> uint{bits}", f"Rounds to {small}. An 8-bit format can saturate to its finite values.")

alu("fneg", "float -> float", "Flips the sign bit.")
alu("fabs", "float -> float", "Clears the sign bit.")
alu("fsat", "float -> float", "Clamps to [0, 1]; NaN gives 0.")
alu("fsign", "float -> float", "-1, 1, or a itself if it is a zero; NaN gives 0.")
alu("frcp", "float -> float", "1 / a.")
alu("fsqrt", "float -> float", "The square root.")
alu("frsq", "float -> float", "1 / sqrt(a).")
alu("fexp2", "float -> float", "2 to the power a, to a shader's precision.")
alu("flog2", "float -> float", "The base-2 logarithm, to a shader's precision.")
alu("fsin", "float -> float", "The sine, to a shader's precision.")
alu("fcos", "float -> float", "The cosine, to a shader's precision.")
alu("ftrunc", "float -> float", "Rounds towards zero.")
alu("fceil", "float -> float", "Rounds up.")
alu("ffloor", "float -> float", "Rounds down.")
alu("fround_even", "float -> float", "Rounds to the nearest integer, ties to even.")
alu("ffract", "float -> float", "a - floor(a).")
alu("fquantize2f16", "float32 -> float32", "Rounds to half precision, flushing what would be denormal there.")
alu("frexp_sig", "float -> float", "The significand, in [0.5, 1); zero, infinity and NaN stay.")
alu("frexp_exp", "float -> int32", "The exponent that goes with frexp_sig; 0 for zero, infinity and NaN.")
alu("fisfinite", "float -> bool", "Neither infinite nor NaN.")
alu("fisnormal", "float -> bool", "Finite, and neither zero nor denormal.")
alu("fadd", "float float -> float", "a + b.", COMMUTATIVE)
alu("fsub", "float float -> float", "a - b.")
alu("fmul", "float float -> float", "a * b.", COMMUTATIVE)
alu("fdiv", "float float -> float", "a / b.")
alu("fmod", "float float -> float", "The remainder with the sign of b.")
alu("frem", "float float -> float", "The remainder with the sign of a.")
alu("fmin", "float float -> float", "The smaller; a number wins over NaN, and -0 is below +0.", COMMUTATIVE)
alu("fmax", "float float -> float", "The larger; a number wins over NaN, and -0 is below +0.", COMMUTATIVE)
alu("fpow", "float float -> float", "a to the power b, to a shader's precision; undefined for a negative a.")
alu("ldexp", "float int32 -> float", "a times 2 to the power b.")
alu("ffma", "float float float -> float", "a * b + c, rounded once.", COMMUTATIVE)
alu("flrp", "float float float -> float", "a * (1 - c) + b * c.")
for size in DOT_SIZES:
    alu(f"fdot{size}", f"floatx{size} floatx{size} -> floatx1", "The products, summed in order.", COMMUTATIVE)
alu("flt", "float float -> bool", "a < b; false for NaN.")
alu("fge", "float float -> bool", "a >= b; false for NaN.")
alu("feq", "float float -> bool", "a == b; false for NaN.", COMMUTATIVE)
alu("fneu", "float float -> bool", "a != b; true for NaN.", COMMUTATIVE)

alu("ineg", "int -> int", "-a, wrapping.")
alu("iabs", "int -> int", "The magnitude, wrapping.")
alu("isign", "int -> int", "-1, 0 or 1.")
alu("inot", "uint -> uint", "Flips every bit. Like the other bitwise ops, it takes booleans too.")
alu("iadd", "uint uint -> uint", "a + b, wrapping.", ASSOCIATIVE)
alu("isub", "uint uint -> uint", "a - b, wrapping.")
alu("imul", "uint uint -> uint", "a * b, wrapping.", ASSOCIATIVE)
alu("imod", "int int -> int", "The remainder with the sign of b; 0 if b is 0.")
alu("irem", "int int -> int", "The remainder with the sign of a; 0 if b is 0.")
alu("umod", "uint uint -> uint", "The remainder; 0 if b is 0.")
for p, t in (("i", "int"), ("u", "uint")):
    alu(f"{p}div", f"{t} {t} -> {t}", "a / b, towards zero and wrapping; 0 if b is 0.")
    alu(f"{p}min", f"{t} {t} -> {t}", "The smaller.", ASSOCIATIVE)
    alu(f"{p}max", f"{t} {t} -> {t}", "The larger.", ASSOCIATIVE)
    alu(f"{p}mul_high", f"{t} {t} -> {t}", "The upper half of the full product.", COMMUTATIVE)
    alu(f"{p}add_sat", f"{t} {t} -> {t}", "a + b, clamped.", COMMUTATIVE)
    alu(f"{p}sub_sat", f"{t} {t} -> {t}", "a - b, clamped.")
    alu(f"{p}hadd", f"{t} {t} -> {t}", "(a + b) >> 1, without overflow.", COMMUTATIVE)
    alu(f"{p}rhadd", f"{t} {t} -> {t}", "(a + b + 1) >> 1, without overflow.", COMMUTATIVE)
    alu(f"{p}lt", f"{t} {t} -> bool", "a < b.")
    alu(f"{p}ge", f"{t} {t} -> bool", "a >= b.")
    alu(f"{p}shr", f"{t} uint32 -> {t}", "a >> b, with b taken modulo the bit size.")
    alu(f"{p}bitfield_extract", f"{t} uint32 uint32 -> {t}", "c bits of a from bit b; undefined past the top.")
alu("uadd_carry", "uint uint -> uint", "1 if a + b wraps, else 0.", COMMUTATIVE)
alu("usub_borrow", "uint uint -> uint", "1 if a - b wraps, else 0.")
alu("ieq", "uint uint -> bool", "a == b.", COMMUTATIVE)
alu("ine", "uint uint -> bool", "a != b.", COMMUTATIVE)
alu("iand", "uint uint -> uint", "a & b.", ASSOCIATIVE)
alu("ior", "uint uint -> uint", "a | b.", ASSOCIATIVE)
alu("ixor", "uint uint -> uint", "a ^ b.", ASSOCIATIVE)
alu("ishl", "uint uint32 -> uint", "a << b, with b taken modulo the bit size.")
alu("urol", "uint uint32 -> uint", "Rotates a left by b, modulo the bit size.")
alu("bitfield_insert", "uint uint uint32 uint32 -> uint", "a with d bits from bit c replaced by the low bits of b.")
alu("bitfield_reverse", "uint -> uint", "The bits in the opposite order.")
alu("bit_count", "uint -> uint32", "The number of set bits.")
alu("find_lsb", "uint -> int32", "The index of the lowest set bit, or -1.")
alu("ufind_msb", "uint -> int32", "The index of the highest set bit, or -1.")
alu("ifind_msb", "int -> int32", "The index of the highest bit that differs from the sign, or -1.")

for whole, count, part in ((64, 2, 32), (64, 4, 16), (32, 2, 16), (32, 4, 8), (16, 2, 8)):
    alu(f"pack_{whole}_{count}x{part}", f"uint{part}x{count} -> uint{whole}x1", "Joins bits, x lowest.")
    alu(f"unpack_{whole}_{count}x{part}", f"uint{whole}x1 -> uint{part}x{count}", "Splits bits, x lowest.")
for encoding, count in (("half", 2), ("snorm", 2), ("unorm", 2), ("snorm", 4), ("unorm", 4)):
    layout = f"{encoding}_{count}x{32 // count}"
    alu(f"pack_{layout}", f"float32x{count} -> uint32x1", "As the GLSL function; ties round to even.")
    alu(f"unpack_{layout}", f"uint32x1 -> float32x{count}", "As the GLSL function.")
