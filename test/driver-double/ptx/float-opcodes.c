// Floats, and conversions. `.rn` and `.rni` stand for all four roundings, which the host's control register makes.
// Nothing is fused that the text does not fuse. What a card approximates is rounded correctly here.
#include "opcodes.h"

#define MATH(name, ...) _Generic(a, f32: name##f, default: name)(__VA_ARGS__)
/** A NaN gives way to the other value, and -0 is less than +0. */
#define LESSER (a < b || b != b || (a == b && signbit(a)) ? a : b)
#define GREATER (a > b || b != b || (a == b && signbit(b)) ? a : b)

FLOATS(BINARY, "add", ARITHMETIC(a + b))
FLOATS(BINARY, "sub", ARITHMETIC(a - b))
FLOATS(BINARY, "mul", ARITHMETIC(a * b))
FLOATS(BINARY, "add.rn", ARITHMETIC(a + b))
FLOATS(BINARY, "sub.rn", ARITHMETIC(a - b))
FLOATS(BINARY, "mul.rn", ARITHMETIC(a * b))
FLOATS(BINARY, "div.rn", ARITHMETIC(a / b))
FLOATS(TERNARY, "fma.rn", ARITHMETIC(MATH(fma, a, b, c)))
FLOATS(TERNARY, "mad.rn", ARITHMETIC(MATH(fma, a, b, c)))
FLOATS(UNARY, "rcp.rn", ARITHMETIC(1 / a))
FLOATS(UNARY, "sqrt.rn", ARITHMETIC(MATH(sqrt, a)))
FLOATS(UNARY, "neg", -a)
FLOATS(UNARY, "abs", MATH(fabs, a))
FLOATS(BINARY, "copysign", MATH(copysign, b, a))
FLOATS(BINARY, "min", ARITHMETIC(LESSER))
FLOATS(BINARY, "max", ARITHMETIC(GREATER))
FLOATS(UNARY, "(saturate)", a > 1 ? 1 : a > 0 ? a : 0)

FLOATS(UNARY, "rcp.approx", ARITHMETIC(1 / a))
FLOATS(UNARY, "rsqrt.approx", 1 / sqrt(a))
BINARY(f32, "div.approx", ARITHMETIC(a / b))
BINARY(f32, "div.full", ARITHMETIC(a / b))
UNARY(f32, "sqrt.approx", ARITHMETIC(sqrtf(a)))
UNARY(f32, "ex2.approx", ARITHMETIC((f32)exp2(a)))
UNARY(f32, "lg2.approx", ARITHMETIC((f32)log2(a)))
UNARY(f32, "sin.approx", ARITHMETIC((f32)sin(a)))
UNARY(f32, "cos.approx", ARITHMETIC((f32)cos(a)))

FLOATS(COMPARISON, "eq", a == b)
FLOATS(COMPARISON, "ne", (a < b) | (a > b))
FLOATS(COMPARISON, "lt", a < b)
FLOATS(COMPARISON, "le", a <= b)
FLOATS(COMPARISON, "gt", a > b)
FLOATS(COMPARISON, "ge", a >= b)
FLOATS(COMPARISON, "equ", !((a < b) | (a > b)))
FLOATS(COMPARISON, "neu", a != b)
FLOATS(COMPARISON, "ltu", !(a >= b))
FLOATS(COMPARISON, "leu", !(a > b))
FLOATS(COMPARISON, "gtu", !(a <= b))
FLOATS(COMPARISON, "geu", !(a < b))
FLOATS(COMPARISON, "num", (a == a) & (b == b))
FLOATS(COMPARISON, "nan", (a != a) | (b != b))

#define CONVERSION(FROM, TO, name, value) OPCODE(name "." #TO "." #FROM, TO, FROM, none, none, none, value)
#define ANY_INTEGER(SHAPE, ...) SHAPE(u8, __VA_ARGS__) SHAPE(s8, __VA_ARGS__) INTEGERS(SHAPE, __VA_ARGS__)
#define CLAMPED(T, value) ((value) <= LEAST(T) ? (T)LEAST(T) : (value) >= GREATEST(T) ? (T)GREATEST(T) : (T)(value))
/** A NaN gives 0 only where both types are narrower than 64 bits. Otherwise it gives the top bit alone. */
#define FROM_NAN(T) (sizeof a < 8 && sizeof(T) < 8 ? 0 : (T)(1ull << (8 * sizeof(T) - 1)))
#define CONVERSIONS_TO(T)                                \
  ANY_INTEGER(CONVERSION, T, "cvt", a)                   \
  ANY_INTEGER(CONVERSION, T, "cvt.sat", CLAMPED(T, a))   \
  FLOATS(CONVERSION, T, "cvt.rni", a != a ? FROM_NAN(T) : CLAMPED(T, MATH(rint, a)))

CONVERSIONS_TO(u8) CONVERSIONS_TO(u16) CONVERSIONS_TO(u32) CONVERSIONS_TO(u64)
CONVERSIONS_TO(s8) CONVERSIONS_TO(s16) CONVERSIONS_TO(s32) CONVERSIONS_TO(s64)
ANY_INTEGER(CONVERSION, f32, "cvt.rn", a)
ANY_INTEGER(CONVERSION, f64, "cvt.rn", a)
CONVERSION(f32, f64, "cvt", a)
CONVERSION(f64, f32, "cvt.rn", a)
CONVERSION(f32, f32, "cvt", ARITHMETIC(a))
CONVERSION(f64, f64, "cvt", a)
CONVERSION(f32, f32, "cvt.rni", ARITHMETIC(rintf(a)))
CONVERSION(f64, f64, "cvt.rni", rint(a))
