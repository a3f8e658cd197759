// Moves strided lines into slots.
#pragma once
#include "strided.h"

INLINE cvector load_pairs(real *const line[LANES], int at) {
#if LANES == 4
  v128_t low = wasm_v128_load64_lane(line[1] + at, wasm_v128_load64_zero(line[0] + at), 1);
  v128_t high = wasm_v128_load64_lane(line[3] + at, wasm_v128_load64_zero(line[2] + at), 1);
#else
  v128_t low = wasm_v128_load(line[0] + at), high = wasm_v128_load(line[1] + at);
#endif
  return deinterleave((interleaved){(vector)low, (vector)high});
}

INLINE vector load_parts(real *const line[LANES], int at) {
  vector parts;
  UNROLLED for (int lane = 0; lane < LANES; lane++) parts[lane] = line[lane][at];
  return parts;
}

INLINE void store_signed(cvector *to, cvector x, vector sign) { store(to, (cvector){x.re, x.im * sign}); }

/** Row by row, so that each cache line of the source is visited once. */
INLINE void gather_adjacent(cvector *slots, unsigned pitch, int groups, strided s, vector sign) {
  for (int index = 0; index < s.count; index++) {
    const vector *row = (vector *)(s.start + index * s.step);
    const vector *imaginary = (vector *)((real *)row + s.imaginary);
    ROLLED for (int group = 0; group < groups; group++) {
      cvector x = s.imaginary == 1 ? load_run(row + 2 * group)
                                   : (cvector){row[group], s.imaginary ? imaginary[group] : SPLAT(0)};
      store_signed(slot_at(slots + index, pitch, group), x, sign);
    }
  }
}

INLINE void gather_group(cvector *to, real *const line[LANES], strided s, vector sign) {
  cvector *end = to + s.count;
  int at = 0;
#if LANES == 4
  if (s.imaginary == 1 && s.step == 2) {
    ROLLED for (cvector *even_end = to + (s.count & ~1); to != even_end; to += 2, at += 4) {
      vector x[4];
      UNROLLED for (int lane = 0; lane < 4; lane++) x[lane] = *(vector *)(line[lane] + at);
      transpose(x);
      store_signed(to, (cvector){x[0], x[1]}, sign);
      store_signed(to + 1, (cvector){x[2], x[3]}, sign);
    }
  }
#endif
  if (s.imaginary == 1) {
    ROLLED for (; to != end; to++, at += s.step) store_signed(to, load_pairs(line, at), sign);
  } else {
    ROLLED for (; to != end; to++, at += s.step) {
      vector im = s.imaginary ? load_parts(line, at + s.imaginary) : SPLAT(0);
      store_signed(to, (cvector){load_parts(line, at), im}, sign);
    }
  }
}

INLINE void gather_line(complex *to, const real *line, strided s, real sign) {
  int index = 0;
  if (s.imaginary == 1 && s.step == 2) {
    vector signs = interleave((cvector){SPLAT(1), SPLAT(sign)}).low;
    for (; index + LANES / 2 <= s.count; index += LANES / 2, line += LANES) {
      *(vector *)(to + index) = *(vector *)line * signs;
    }
  }
  ROLLED for (; index < s.count; index++, line += s.step) {
    to[index] = (complex){line[0], s.imaginary ? line[s.imaginary] * sign : 0};
  }
}

/** A `sign` of -1 conjugates. */
EXPORT(gather)(void *slots, unsigned pitch, int lanes, STRIDED_PARAMETERS, real sign) {
  strided s = STRIDED_ARGUMENTS;
  int slot = lanes == 1 ? 0 : adjacent_groups(s);
  if (slot > 0) gather_adjacent(slots, pitch, slot, s, SPLAT(sign));
  for (cursor c = cursor_at(s, slot * LANES); c.line < lines; slot++) {
    if (lanes == 1) {
      gather_line(slot_at(slots, pitch, slot), next_line(&c, s), s, sign);
    } else {
      real *line[LANES];
      UNROLLED for (int lane = 0; lane < LANES; lane++) line[lane] = next_line(&c, s);
      gather_group(slot_at(slots, pitch, slot), line, s, SPLAT(sign));
    }
  }
}

EXPORT(clear)(void *slots, unsigned pitch, unsigned count, unsigned bytes) {
  for (unsigned slot = 0; slot < count; slot++) __builtin_memset(slot_at(slots, pitch, slot), 0, bytes);
}
