// Integers, bits and predicates.
#include "opcodes.h"

#define LOGICAL(SHAPE, ...) UNTYPED(SHAPE, __VA_ARGS__) SHAPE(pred, __VA_ARGS__)
#define VALUES(...) UNTYPED(__VA_ARGS__) INTEGERS(__VA_ARGS__) FLOATS(__VA_ARGS__)
#define SELECTION(T, name, value) OPCODE(name "." #T, T, T, T, pred, none, value)
#define SHIFT(T, name, value) OPCODE(name "." #T, T, T, u32, none, none, value)
#define BIT_COUNT(T, name, value) OPCODE(name "." #T, u32, T, none, none, none, value)
#define FIELD(T, name, value) OPCODE(name "." #T, T, T, u32, u32, none, value)
#define INSERTION(T, name, value) OPCODE(name "." #T, T, T, T, u32, u32, value)
#define FUNNEL(name, value) OPCODE(name ".b32", b32, b32, b32, u32, none, value)
#define WIDENING(T, WIDE)                                            \
  OPCODE("mul.wide." #T, WIDE, T, T, none, none, (WIDE)a * (WIDE)b) \
  OPCODE("mad.wide." #T, WIDE, T, T, WIDE, none, (WIDE)a * (WIDE)b + c)
#define HIGH_PRODUCT (BITS == 64 ? (u64)((unsigned __int128)a * b >> 64) : (u64)a * b >> BITS % 64)
#define PAIR ((u64)b << 32 | a)

static inline u64 low_bits(u32 count) { return count < 64 ? (1ull << count) - 1 : ~0ull; }

/** `value` is extended already, so that a field which runs off its top gets the right bits. */
static inline u64 extracted(__int128 value, u8 start, u8 length, bool is_signed) {
  __int128 shifted = value >> (start < 64 ? start : 64);
  bool negative = is_signed && length && shifted >> (length < 64 ? length - 1 : 63) & 1;
  return negative ? shifted | ~low_bits(length) : shifted & low_bits(length);
}

static inline u64 inserted(u64 field, u64 base, u8 start, u8 length) {
  return start < 64 ? (base & ~(low_bits(length) << start)) | (field & low_bits(length)) << start : base;
}

static inline u32 permuted(u64 bytes, u32 selectors) {
  u32 result = 0;
  for (int i = 0; i < 4; i++, selectors >>= 4) {
    s8 byte = bytes >> 8 * (selectors & 7);
    result |= (u32)(u8)(selectors & 8 ? byte >> 7 : byte) << 8 * i;
  }
  return result;
}

static inline u64 reversed(u64 value, int bits) {
  u64 result = 0;
  for (int bit = 0; bit < bits; bit++) result = result << 1 | (value >> bit & 1);
  return result;
}

VALUES(UNARY, "mov", a)
UNARY(pred, "mov", a)
VALUES(SELECTION, "selp", c & 1 ? a : b)
OPCODE("(pack).b32", b32, b16, b16, none, none, (u32)b << 16 | a)
OPCODE("(pack).b64", b64, b32, b32, none, none, PAIR)
OPCODE("(low).b32", b16, b32, none, none, none, a)
OPCODE("(low).b64", b32, b64, none, none, none, a)
OPCODE("(high).b32", b16, b32, none, none, none, a >> 16)
OPCODE("(high).b64", b32, b64, none, none, none, a >> 32)

INTEGERS(BINARY, "add", a + b)
INTEGERS(BINARY, "sub", a - b)
INTEGERS(BINARY, "mul.lo", a * b)
INTEGERS(BINARY, "mul.hi", HIGH_PRODUCT)
INTEGERS(TERNARY, "mad.lo", a * b + c)
INTEGERS(TERNARY, "mad.hi", HIGH_PRODUCT + c)
WIDENING(u16, u32) WIDENING(s16, s32) WIDENING(u32, u64) WIDENING(s32, s64)
// Only an idle lane gets here with a divisor of zero.
UNSIGNED(BINARY, "div", b ? a / b : 0)
UNSIGNED(BINARY, "rem", b ? a % b : 0)
SIGNED(BINARY, "div", b == 0 || b == -1 ? -a : a / b)
SIGNED(BINARY, "rem", b == 0 || b == -1 ? 0 : a % b)
SIGNED(UNARY, "neg", -a)
SIGNED(UNARY, "abs", a < 0 ? -a : a)
INTEGERS(BINARY, "min", a < b ? a : b)
INTEGERS(BINARY, "max", a > b ? a : b)

LOGICAL(BINARY, "and", a & b)
LOGICAL(BINARY, "or", a | b)
LOGICAL(BINARY, "xor", a ^ b)
LOGICAL(UNARY, "not", ~a)
UNTYPED(SHIFT, "shl", b < BITS ? a << b : 0)
UNTYPED(SHIFT, "shr", b < BITS ? a >> b : 0)
UNSIGNED(SHIFT, "shr", b < BITS ? a >> b : 0)
SIGNED(SHIFT, "shr", a >> (b < BITS ? b : BITS - 1))
FUNNEL("shf.l.wrap", PAIR << c % 32 >> 32)
FUNNEL("shf.r.wrap", PAIR >> c % 32)
FUNNEL("shf.l.clamp", PAIR << (c < 32 ? c : 32) >> 32)
FUNNEL("shf.r.clamp", PAIR >> (c < 32 ? c : 32))
TERNARY(b32, "prmt", permuted(PAIR, c))
FIELD(u32, "bfe", extracted(a, b, c, false))
FIELD(u64, "bfe", extracted(a, b, c, false))
FIELD(s32, "bfe", extracted(a, b, c, true))
FIELD(s64, "bfe", extracted(a, b, c, true))
INSERTION(b32, "bfi", inserted(a, b, c, d))
INSERTION(b64, "bfi", inserted(a, b, c, d))
BIT_COUNT(b32, "clz", a ? __builtin_clz(a) : 32)
BIT_COUNT(b64, "clz", a ? __builtin_clzll(a) : 64)
BIT_COUNT(b32, "popc", __builtin_popcount(a))
BIT_COUNT(b64, "popc", __builtin_popcountll(a))
UNARY(b32, "brev", reversed(a, 32))
UNARY(b64, "brev", reversed(a, 64))

UNTYPED(COMPARISON, "eq", a == b)
UNTYPED(COMPARISON, "ne", a != b)
INTEGERS(COMPARISON, "eq", a == b)
INTEGERS(COMPARISON, "ne", a != b)
INTEGERS(COMPARISON, "lt", a < b)
INTEGERS(COMPARISON, "le", a <= b)
INTEGERS(COMPARISON, "gt", a > b)
INTEGERS(COMPARISON, "ge", a >= b)
UNSIGNED(COMPARISON, "lo", a < b)
UNSIGNED(COMPARISON, "ls", a <= b)
UNSIGNED(COMPARISON, "hi", a > b)
UNSIGNED(COMPARISON, "hs", a >= b)

// What only `atom` does to the value a in memory.
BINARY(b32, "(exch)", b)
BINARY(b64, "(exch)", b)
TERNARY(b32, "(cas)", a == b ? c : a)
TERNARY(b64, "(cas)", a == b ? c : a)
BINARY(u32, "(inc)", a >= b ? 0 : a + 1)
BINARY(u32, "(dec)", a == 0 || a > b ? b : a - 1)
