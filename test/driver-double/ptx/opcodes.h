// How an opcode becomes one line: its name, the types of its result and operands, and its value from a, b, c and d.
// A name in brackets is a part of some instruction, and cannot be written in PTX.
#pragma once
#include <math.h>

#include "program.h"

struct opcode {
  const char *name;
  compute *compute;
  /** Of the result, then of each operand. */
  struct type types[5];
};

#define TYPE(name, letter, value, cell) \
  typedef value name;                   \
  typedef cell name##_cell;             \
  enum { name##_kind = letter, name##_bytes = letter ? sizeof(value) : 0 };
TYPE(none, 0, uint32_t, uint32_t)
TYPE(pred, 'p', uint8_t, uint32_t)
TYPE(u8, 'u', uint8_t, uint32_t)
TYPE(s8, 's', int8_t, int32_t)
TYPE(b16, 'b', uint16_t, uint32_t)
TYPE(u16, 'u', uint16_t, uint32_t)
TYPE(s16, 's', int16_t, int32_t)
TYPE(b32, 'b', uint32_t, uint32_t)
TYPE(u32, 'u', uint32_t, uint32_t)
TYPE(s32, 's', int32_t, int32_t)
TYPE(f32, 'f', float, float)
TYPE(b64, 'b', uint64_t, uint64_t)
TYPE(u64, 'u', uint64_t, uint64_t)
TYPE(s64, 's', int64_t, int64_t)
TYPE(f64, 'f', double, double)

#define BITS ((int)(8 * sizeof a))
#define LEAST(T) (T##_kind == 's' ? -((__int128)1 << (8 * sizeof(T) - 1)) : 0)
#define GREATEST(T) (((__int128)1 << (8 * sizeof(T) - (T##_kind == 's'))) - 1)
/** A card gives one NaN in single precision, whatever went in. Its sign is not the host's. */
static inline f32 rounded_f32(f32 value) { return value == value ? value : __builtin_nanf("0x3fffff"); }
static inline f64 rounded_f64(f64 value) { return value; }
#define ARITHMETIC(value) _Generic(value, f32: rounded_f32, f64: rounded_f64)(value)

#define DESCRIBE(T) {T##_kind, T##_bytes}
#define OPERAND(T, name) __attribute__((unused)) const T name = ((const T##_cell *)name##_row)[lane]
/** The linker gathers the table from these sections. */
#define NUMBERED_OPCODE(number, name, R, A, B, C, D, value)                                                            \
  static void compute_##number(void *row, const void *a_row, const void *b_row, const void *c_row, const void *d_row) { \
    _Pragma("GCC ivdep") EACH_LANE {                                                                                   \
      OPERAND(A, a); OPERAND(B, b); OPERAND(C, c); OPERAND(D, d);                                                      \
      ((R##_cell *)row)[lane] = (R)(value);                                                                            \
    }                                                                                                                  \
  }                                                                                                                    \
  __attribute__((used, section("opcodes"))) static const struct opcode *opcode_##number =                              \
      &(const struct opcode){name, compute_##number, {DESCRIBE(R), DESCRIBE(A), DESCRIBE(B), DESCRIBE(C), DESCRIBE(D)}};
#define EXPANDED_OPCODE(...) NUMBERED_OPCODE(__VA_ARGS__)
#define OPCODE(...) EXPANDED_OPCODE(__COUNTER__, __VA_ARGS__)

// The usual shapes, for one type T.
#define UNARY(T, name, value) OPCODE(name "." #T, T, T, none, none, none, value)
#define BINARY(T, name, value) OPCODE(name "." #T, T, T, T, none, none, value)
#define TERNARY(T, name, value) OPCODE(name "." #T, T, T, T, T, none, value)
#define COMPARISON(T, name, value) OPCODE("setp." name "." #T, pred, T, T, none, none, value)

// Families of types, each of which gets a shape.
#define UNTYPED(SHAPE, ...) SHAPE(b16, __VA_ARGS__) SHAPE(b32, __VA_ARGS__) SHAPE(b64, __VA_ARGS__)
#define UNSIGNED(SHAPE, ...) SHAPE(u16, __VA_ARGS__) SHAPE(u32, __VA_ARGS__) SHAPE(u64, __VA_ARGS__)
#define SIGNED(SHAPE, ...) SHAPE(s16, __VA_ARGS__) SHAPE(s32, __VA_ARGS__) SHAPE(s64, __VA_ARGS__)
#define INTEGERS(...) UNSIGNED(__VA_ARGS__) SIGNED(__VA_ARGS__)
#define FLOATS(SHAPE, ...) SHAPE(f32, __VA_ARGS__) SHAPE(f64, __VA_ARGS__)
