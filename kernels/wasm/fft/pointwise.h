// The steps around a complex transform that touch each value once.
#pragma once
#include "complex.h"

/** What one vector covers: one position of a group, LANES positions of a long line, or one position of a long line. */
typedef enum { GROUP, RUN, SINGLE } reach;

INLINE cvector read_at(const void *slot, unsigned index, reach r) {
  if (r == GROUP) return load((const cvector *)slot + index);
  return r == RUN ? load_run((const complex *)slot + index) : splat((const complex *)slot + index);
}

INLINE void write_at(void *slot, unsigned index, reach r, cvector x) {
  if (r == GROUP) store((cvector *)slot + index, x);
  else if (r == RUN) store_run((complex *)slot + index, x);
  else ((complex *)slot)[index] = (complex){x.re[0], x.im[0]};
}

INLINE cvector factor_at(const complex *table, unsigned index, reach r) {
  return read_at(table, index, r == RUN ? RUN : SINGLE);
}

INLINE void multiply_slot(const void *from, void *to, unsigned count, const complex *table, vector sign, reach r) {
  ROLLED for (unsigned index = 0; index < count; index += r == RUN ? LANES : 1) {
    cvector x = read_at(from, index, r);
    write_at(to, index, r, mul((cvector){x.re, x.im * sign}, factor_at(table, index, r)));
  }
}

/** Multiplies one slot by a table, after conjugating it if `sign` is -1. */
EXPORT(multiply)(const void *from, void *to, int lanes, unsigned count, const complex *table, real sign) {
  if (lanes == 1) multiply_slot(from, to, count, table, SPLAT(sign), RUN);
  else multiply_slot(from, to, count, table, SPLAT(sign), GROUP);
}

/**
 * The twiddles between the halves of the four-step method. Each group has `fine_count` fine factors and then its coarse
 * ones, and value a * fine_count + b is multiplied by coarse[a] * fine[b].
 */
EXPORT(rotate)(void *slots, unsigned pitch, unsigned groups, unsigned count, const cvector *table,
               unsigned fine_count) {
  for (unsigned group = 0; group < groups; group++) {
    cvector *data = slot_at(slots, pitch, group);
    const cvector *fine = table;
    table += fine_count;
    for (unsigned done = 0; done < count; done += fine_count) {
      cvector coarse = load(table++);
      unsigned run = count - done < fine_count ? count - done : fine_count;
      ROLLED for (unsigned b = 0; b < run; b++, data++) store(data, mul(load(data), mul(coarse, load(fine + b))));
    }
  }
}

INLINE void fold_pair(void *slot, unsigned k, unsigned half, const complex *roots, vector factor, reach r) {
  unsigned mirror = half - k - (r == RUN ? LANES - 1 : 0);
  cvector a = scaled(read_at(slot, k, r), factor), b = scaled(read_at(slot, mirror, r), factor);
  if (r == RUN) b = reversed(b);
  cvector even = {a.re + b.re, a.im - b.im};
  cvector odd = mul((cvector){a.re - b.re, a.im + b.im}, factor_at(roots, k, r));
  cvector mirrored = {even.re - odd.im, -even.im - odd.re};
  write_at(slot, k, r, sub_i(even, odd));
  write_at(slot, mirror, r, r == RUN ? reversed(mirrored) : mirrored);
}

INLINE void fold_ends(void *slot, unsigned half, bool to_real, reach r) {
  cvector first = read_at(slot, 0, r);
  if (to_real) {
    vector last = read_at(slot, half, r).re;
    write_at(slot, 0, r, (cvector){first.re + last, last - first.re});
  } else {
    write_at(slot, 0, r, (cvector){first.re + first.im, SPLAT(0)});
    write_at(slot, half, r, (cvector){first.re - first.im, SPLAT(0)});
  }
}

INLINE void fold_slot(void *slot, unsigned half, const complex *roots, bool to_real, unsigned k, unsigned end,
                      reach r) {
  if (k == 0) {
    fold_ends(slot, half, to_real, r);
    k++;
  }
  real factor = to_real ? 1 : 0.5;
  if (r == SINGLE) {
    ROLLED for (; k + LANES < end; k += LANES) fold_pair(slot, k, half, roots, SPLAT(factor), RUN);
  }
  ROLLED for (; k < end; k++) fold_pair(slot, k, half, roots, SPLAT(factor), r);
}

/**
 * A real line of even length is transformed as `half` complex values. This turns their spectrum into the line's
 * half + 1 bins or, with `to_real`, the line's conjugated bins into their conjugated spectrum.
 * `roots[k]` is exp(-pi i k / half). It does the values k and half - k, for k from `first` up to `end`, which is
 * half / 2 + 1 at most.
 */
EXPORT(fold)(void *slots, unsigned pitch, int lanes, unsigned count, unsigned half, const complex *roots,
             bool to_real, unsigned first, unsigned end) {
  for (unsigned slot = 0; slot < count; slot++) {
    if (lanes == 1) fold_slot(slot_at(slots, pitch, slot), half, roots, to_real, first, end, SINGLE);
    else fold_slot(slot_at(slots, pitch, slot), half, roots, to_real, first, end, GROUP);
  }
}

/** Halves the real part of bin 0, and drops its imaginary part. */
EXPORT(halveFirst)(void *slots, unsigned pitch, int lanes, unsigned count) {
  for (unsigned slot = 0; slot < count; slot++) {
    void *bins = slot_at(slots, pitch, slot);
    reach r = lanes == 1 ? SINGLE : GROUP;
    write_at(bins, 0, r, (cvector){read_at(bins, 0, r).re * SPLAT(0.5), SPLAT(0)});
  }
}
