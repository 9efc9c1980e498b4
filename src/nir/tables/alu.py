"""ALU ops. Operands without a bit size share one; those without a component count work per component.

An op's meaning is a C++ expression in its sources a to d, whose types are A to D, and is converted to the type R. It
may use src/nir/eval/functions.h and the machine `m` of src/nir/eval/machines.h.
"""

from .model import Op, Operand

OPS: list[Op] = []
COMMUTATIVE = "commutative"
ASSOCIATIVE = "commutative associative"
DOT_SIZES = (2, 3, 4, 8, 16)


def alu(name: str, signature: str, expression: str, doc: str, properties: str = "", bitwise: bool = False) -> None:
    srcs, dest = signature.split("->")
    operands = [Operand.parse(letter, text) for letter, text in zip("abcd", srcs.split(), strict=False)]
    all_properties = ["can_eliminate", "can_reorder", *properties.split()]
    op = Op(name, "alu", doc, operands, Operand.parse("", dest.strip()), properties=all_properties)
    op.builder = "variadic" not in properties
    op.expression, op.bitwise = expression, bitwise
    OPS.append(op)


alu("mov", "any -> any", "a", "a, through its swizzle.")
alu("vec", "-> bits", "", "One component from each source.", "variadic")
alu("bcsel", "bool any any -> any", "a != 0 ? b : c", "b where a is true, else c.")

alu("i2i", "int -> int", "a", "Sign-extends or truncates.", "conversion")
alu("u2u", "uint -> uint", "a", "Zero-extends or truncates.", "conversion")
alu("i2f", "int -> float", "m.to_float(a, R{})", "Converts, with the instruction's rounding.", "conversion")
alu("u2f", "uint -> float", "m.to_float(a, R{})", "Converts, with the instruction's rounding.", "conversion")
alu(
    "f2i",
    "float -> int",
    "m.to_integer(a, R{})",
    "Converts. Out of range is undefined unless it saturates; then NaN gives 0.",
    "conversion",
)
alu(
    "f2u",
    "float -> uint",
    "m.to_integer(a, R{})",
    "Converts. Out of range is undefined unless it saturates; then NaN gives 0.",
    "conversion",
)
alu("f2f", "float -> float", "a", "Converts, with the instruction's rounding.", "conversion")
alu("b2i", "bool -> int", "a", "1 or 0.", "conversion")
alu("b2f", "bool -> float", "a", "1.0 or 0.0.", "conversion")
for small, bits, encoding in (("bf", 16, "kBfloat16"), ("e4m3fn", 8, "kE4m3fn"), ("e5m2", 8, "kE5m2")):
    alu(f"{small}2f", f"uint{bits} -> float32", f"{encoding}.decode(a)", f"Widens the {small} encoding, exactly.")
    alu(
        f"f2{small}",
        f"float -> uint{bits}",
        f"{encoding}.encode(a, m.rounding, has(m.flags, InstrFlags::saturate))",
        f"Rounds to {small}. An 8-bit format can saturate to its finite values.",
    )

alu("fneg", "float -> float", "a ^ ~bit_mask(kBits<A> - 1)", "Flips the sign bit.", bitwise=True)
alu("fabs", "float -> float", "a & bit_mask(kBits<A> - 1)", "Clears the sign bit.", bitwise=True)
alu("fsat", "float -> float", "a > 0 ? std::min(a, A{1}) : 0", "Clamps to [0, 1]; NaN gives 0.")
alu(
    "fsign",
    "float -> float",
    "a == 0 ? a : static_cast<A>((a > 0) - (a < 0))",
    "-1, 1, or a itself if it is a zero; NaN gives 0.",
)
alu("frcp", "float -> float", "1 / a", "1 / a.")
alu("fsqrt", "float -> float", "std::sqrt(a)", "The square root.")
alu("frsq", "float -> float", "1 / m.round(std::sqrt(a))", "1 / sqrt(a).")
alu("fexp2", "float -> float", "std::exp2(double{a})", "2 to the power a, to a shader's precision.")
alu("flog2", "float -> float", "std::log2(double{a})", "The base-2 logarithm, to a shader's precision.")
alu("fsin", "float -> float", "std::sin(double{a})", "The sine, to a shader's precision.")
alu("fcos", "float -> float", "std::cos(double{a})", "The cosine, to a shader's precision.")
alu("ftrunc", "float -> float", "std::trunc(a)", "Rounds towards zero.")
alu("fceil", "float -> float", "round_up(a)", "Rounds up.")
alu("ffloor", "float -> float", "round_down(a)", "Rounds down.")
alu("fround_even", "float -> float", "round_even(a)", "Rounds to the nearest integer, ties to even.")
alu("ffract", "float -> float", "a - round_down(a)", "a - floor(a).")
alu(
    "fquantize2f16",
    "float32 -> float32",
    "quantize_to_half(a)",
    "Rounds to half precision, flushing what would be denormal there.",
)
alu("frexp_sig", "float -> float", "significand_of(a)", "The significand, in [0.5, 1); zero, infinity and NaN stay.")
alu(
    "frexp_exp",
    "float -> int32",
    "exponent_of(a)",
    "The exponent that goes with frexp_sig; 0 for zero, infinity and NaN.",
)
alu("fisfinite", "float -> bool", "std::isfinite(a)", "Neither infinite nor NaN.")
alu("fisnormal", "float -> bool", "m.is_normal(a)", "Finite, and neither zero nor denormal.")
alu("fadd", "float float -> float", "a + b", "a + b.", COMMUTATIVE)
alu("fsub", "float float -> float", "a - b", "a - b.")
alu("fmul", "float float -> float", "a * b", "a * b.", COMMUTATIVE)
alu("fdiv", "float float -> float", "a / b", "a / b.")
alu("fmod", "float float -> float", "floored_remainder(a, b)", "The remainder with the sign of b.")
alu("frem", "float float -> float", "std::fmod(a, b)", "The remainder with the sign of a.")
alu(
    "fmin",
    "float float -> float",
    "minimum_number(a, b)",
    "The smaller; a number wins over NaN, and -0 is below +0.",
    COMMUTATIVE,
)
alu(
    "fmax",
    "float float -> float",
    "maximum_number(a, b)",
    "The larger; a number wins over NaN, and -0 is below +0.",
    COMMUTATIVE,
)
alu(
    "fpow",
    "float float -> float",
    "std::pow(double{a}, double{b})",
    "a to the power b, to a shader's precision; undefined for a negative a.",
)
alu("ldexp", "float int32 -> float", "std::ldexp(a, b)", "a times 2 to the power b.")
alu("ffma", "float float float -> float", "m.fma(a, b, c)", "a * b + c, rounded once.", COMMUTATIVE)
alu("flrp", "float float float -> float", "m.round(a * m.round(1 - c)) + m.round(b * c)", "a * (1 - c) + b * c.")
for size in DOT_SIZES:
    alu(
        f"fdot{size}",
        f"floatx{size} floatx{size} -> floatx1",
        "dot(a, b, m)",
        "The products, summed in order.",
        COMMUTATIVE,
    )
alu("flt", "float float -> bool", "a < b", "a < b; false for NaN.")
alu("fge", "float float -> bool", "a >= b", "a >= b; false for NaN.")
alu("feq", "float float -> bool", "a == b", "a == b; false for NaN.", COMMUTATIVE)
alu("fneu", "float float -> bool", "a != b", "a != b; true for NaN.", COMMUTATIVE)

alu("ineg", "int -> int", "0 - wide(a)", "-a, wrapping.")
alu("iabs", "int -> int", "a < 0 ? 0 - wide(a) : wide(a)", "The magnitude, wrapping.")
alu("isign", "int -> int", "(a > 0) - (a < 0)", "-1, 0 or 1.")
alu(
    "inot",
    "uint -> uint",
    "a ^ static_cast<A>(bit_mask(m.dest_bits))",
    "Flips every bit. Like the other bitwise ops, it takes booleans too.",
)
alu("iadd", "uint uint -> uint", "a + b", "a + b, wrapping.", ASSOCIATIVE)
alu("isub", "uint uint -> uint", "a - b", "a - b, wrapping.")
alu("imul", "uint uint -> uint", "wide(a) * b", "a * b, wrapping.", ASSOCIATIVE)
alu("imod", "int int -> int", "floored_remainder(a, b)", "The remainder with the sign of b; 0 if b is 0.")
alu("irem", "int int -> int", "truncated_remainder(a, b)", "The remainder with the sign of a; 0 if b is 0.")
alu("umod", "uint uint -> uint", "truncated_remainder(a, b)", "The remainder; 0 if b is 0.")
for p, t in (("i", "int"), ("u", "uint")):
    alu(f"{p}div", f"{t} {t} -> {t}", "divide(a, b)", "a / b, towards zero and wrapping; 0 if b is 0.")
    alu(f"{p}min", f"{t} {t} -> {t}", "std::min(a, b)", "The smaller.", ASSOCIATIVE)
    alu(f"{p}max", f"{t} {t} -> {t}", "std::max(a, b)", "The larger.", ASSOCIATIVE)
    alu(f"{p}mul_high", f"{t} {t} -> {t}", "multiply_high(a, b)", "The upper half of the full product.", COMMUTATIVE)
    alu(f"{p}add_sat", f"{t} {t} -> {t}", "add_saturated(a, b)", "a + b, clamped.", COMMUTATIVE)
    alu(f"{p}sub_sat", f"{t} {t} -> {t}", "subtract_saturated(a, b)", "a - b, clamped.")
    alu(f"{p}hadd", f"{t} {t} -> {t}", "(a & b) + ((a ^ b) >> 1)", "(a + b) >> 1, without overflow.", COMMUTATIVE)
    alu(f"{p}rhadd", f"{t} {t} -> {t}", "(a | b) - ((a ^ b) >> 1)", "(a + b + 1) >> 1, without overflow.", COMMUTATIVE)
    alu(f"{p}lt", f"{t} {t} -> bool", "a < b", "a < b.")
    alu(f"{p}ge", f"{t} {t} -> bool", "a >= b", "a >= b.")
    alu(f"{p}shr", f"{t} uint32 -> {t}", "a >> b % kBits<A>", "a >> b, with b taken modulo the bit size.")
    alu(
        f"{p}bitfield_extract",
        f"{t} uint32 uint32 -> {t}",
        "extract_field(a, b, c)",
        "c bits of a from bit b; undefined past the top.",
    )
alu("uadd_carry", "uint uint -> uint", "static_cast<A>(a + b) < a", "1 if a + b wraps, else 0.", COMMUTATIVE)
alu("usub_borrow", "uint uint -> uint", "a < b", "1 if a - b wraps, else 0.")
alu("ieq", "uint uint -> bool", "a == b", "a == b.", COMMUTATIVE)
alu("ine", "uint uint -> bool", "a != b", "a != b.", COMMUTATIVE)
alu("iand", "uint uint -> uint", "a & b", "a & b.", ASSOCIATIVE)
alu("ior", "uint uint -> uint", "a | b", "a | b.", ASSOCIATIVE)
alu("ixor", "uint uint -> uint", "a ^ b", "a ^ b.", ASSOCIATIVE)
alu("ishl", "uint uint32 -> uint", "wide(a) << b % kBits<A>", "a << b, with b taken modulo the bit size.")
alu("urol", "uint uint32 -> uint", "std::rotl(a, b % kBits<A>)", "Rotates a left by b, modulo the bit size.")
alu(
    "bitfield_insert",
    "uint uint uint32 uint32 -> uint",
    "insert_field(a, b, c, d)",
    "a with d bits from bit c replaced by the low bits of b.",
)
alu("bitfield_reverse", "uint -> uint", "reverse_bits(a)", "The bits in the opposite order.")
alu("bit_count", "uint -> uint32", "std::popcount(a)", "The number of set bits.")
alu("find_lsb", "uint -> int32", "a == 0 ? -1 : std::countr_zero(a)", "The index of the lowest set bit, or -1.")
alu("ufind_msb", "uint -> int32", "highest_bit(a)", "The index of the highest set bit, or -1.")
alu(
    "ifind_msb",
    "int -> int32",
    "highest_bit(a < 0 ? ~a : a)",
    "The index of the highest bit that differs from the sign, or -1.",
)

for whole, count, part in ((64, 2, 32), (64, 4, 16), (32, 2, 16), (32, 4, 8), (16, 2, 8)):
    layout, parts = f"{whole}_{count}x{part}", f"uint{part}x{count}"
    alu(
        f"pack_{layout}",
        f"{parts} -> uint{whole}x1",
        f"join(a, {part}, [](A x) {{ return x; }})",
        "Joins bits, x lowest.",
    )
    alu(f"unpack_{layout}", f"uint{whole}x1 -> {parts}", f"a >> {part} * m.component", "Splits bits, x lowest.")
for encoding, count in (("half", 2), ("snorm", 2), ("unorm", 2), ("snorm", 4), ("unorm", 4)):
    bits = 32 // count
    layout, field, most = f"{encoding}_{count}x{bits}", f"int{bits}_t(a >> {bits} * m.component)", 2**bits - 1
    encode, decode = {
        "half": ("kFloat16.encode(x)", f"kFloat16.decode(u{field})"),
        "snorm": (f"to_normalised(x, -1, {most // 2})", f"std::max({field} / {most // 2}.0F, -1.0F)"),
        "unorm": (f"to_normalised(x, 0, {most})", f"u{field} / {most}.0F"),
    }[encoding]
    packed = f"join(a, {bits}, [](A x) {{ return {encode}; }})"
    alu(f"pack_{layout}", f"float32x{count} -> uint32x1", packed, "As the GLSL function; ties round to even.")
    alu(f"unpack_{layout}", f"uint32x1 -> float32x{count}", decode, "As the GLSL function.")
