// Moves results from slots into strided lines. Spare lanes point at the last line, so lanes are stored last to first.
#pragma once
#include "strided.h"

INLINE void store_pairs(real *const line[LANES], int at, cvector x) {
  interleaved run = interleave(x);
#if LANES == 4
  wasm_v128_store64_lane(line[3] + at, (v128_t)run.high, 1);
  wasm_v128_store64_lane(line[2] + at, (v128_t)run.high, 0);
  wasm_v128_store64_lane(line[1] + at, (v128_t)run.low, 1);
  wasm_v128_store64_lane(line[0] + at, (v128_t)run.low, 0);
#else
  *(vector *)(line[1] + at) = run.high;
  *(vector *)(line[0] + at) = run.low;
#endif
}

INLINE void store_parts(real *const line[LANES], int at, vector parts) {
  UNROLLED for (int lane = LANES - 1; lane >= 0; lane--) line[lane][at] = parts[lane];
}

/** Adding zero keeps a conjugated 0 from becoming -0. */
INLINE cvector load_scaled(const cvector *from, cvector scale) {
  return (cvector){from->re * scale.re, from->im * scale.im + SPLAT(0)};
}

INLINE void scatter_adjacent(cvector *slots, unsigned pitch, int groups, strided s, cvector scale) {
  for (int index = 0; index < s.count; index++) {
    vector *row = (vector *)(s.start + index * s.step);
    vector *imaginary = (vector *)((real *)row + s.imaginary);
    ROLLED for (int group = 0; group < groups; group++) {
      cvector x = load_scaled(slot_at(slots + index, pitch, group), scale);
      if (s.imaginary == 1) {
        store_run(row + 2 * group, x);
      } else {
        row[group] = x.re;
        if (s.imaginary) imaginary[group] = x.im;
      }
    }
  }
}

INLINE void scatter_group(const cvector *from, real *const line[LANES], strided s, cvector scale) {
  const cvector *end = from + s.count;
  int at = 0;
#if LANES == 4
  if (s.imaginary == 1 && s.step == 2) {
    ROLLED for (const cvector *even_end = from + (s.count & ~1); from != even_end; from += 2, at += 4) {
      cvector first = load_scaled(from, scale), second = load_scaled(from + 1, scale);
      vector x[4] = {first.re, first.im, second.re, second.im};
      transpose(x);
      UNROLLED for (int lane = 3; lane >= 0; lane--) *(vector *)(line[lane] + at) = x[lane];
    }
  }
#endif
  if (s.imaginary == 1) {
    ROLLED for (; from != end; from++, at += s.step) store_pairs(line, at, load_scaled(from, scale));
  } else {
    ROLLED for (; from != end; from++, at += s.step) {
      cvector x = load_scaled(from, scale);
      store_parts(line, at, x.re);
      if (s.imaginary) store_parts(line, at + s.imaginary, x.im);
    }
  }
}

INLINE void scatter_line(const complex *from, real *line, strided s, complex scale) {
  int index = 0;
  if (s.imaginary == 1 && s.step == 2) {
    vector scales = interleave(splat(&scale)).low;
    // Adding -0 changes nothing, so a real part keeps its sign here as it does below.
    vector zeros = interleave((cvector){SPLAT(-0.0), SPLAT(0)}).low;
    for (; index + LANES / 2 <= s.count; index += LANES / 2, line += LANES) {
      *(vector *)line = *(vector *)(from + index) * scales + zeros;
    }
  }
  ROLLED for (; index < s.count; index++, line += s.step) {
    line[0] = from[index].re * scale.re;
    if (s.imaginary) line[s.imaginary] = from[index].im * scale.im + 0;
  }
}

/** Each part has its own scale, so that a negative `im_scale` conjugates. */
EXPORT(scatter)(void *slots, unsigned pitch, int lanes, STRIDED_PARAMETERS, real re_scale, real im_scale) {
  strided s = STRIDED_ARGUMENTS;
  complex scale = {re_scale, im_scale};
  int slot = lanes == 1 ? 0 : adjacent_groups(s);
  if (slot > 0) scatter_adjacent(slots, pitch, slot, s, splat(&scale));
  for (cursor c = cursor_at(s, slot * LANES); c.line < lines; slot++) {
    if (lanes == 1) {
      scatter_line(slot_at(slots, pitch, slot), next_line(&c, s), s, scale);
    } else {
      real *line[LANES];
      UNROLLED for (int lane = 0; lane < LANES; lane++) line[lane] = next_line(&c, s);
      scatter_group(slot_at(slots, pitch, slot), line, s, splat(&scale));
    }
  }
}
