// The forward DFT of groups, by decimation in time. The first pass moves a group to another slot in digit-reversed
// order, and the others work there in place.
#pragma once
#include "butterflies.h"

/** Joins `radix` transforms of length `span` into one, `blocks` times. mixed-radix.ts writes these. */
typedef struct {
  unsigned radix, span, blocks;
  const complex *roots;
  union {
    /** The first pass: where the results of each butterfly go. */
    const unsigned *places;
    /** The others: radix - 1 factors for each position in the span. */
    const complex *twiddles;
  };
} pass;

INLINE void first_pass(const cvector *from, cvector *to, pass p, unsigned radix) {
  ROLLED for (unsigned block = 0; block < p.blocks; block++, from++) {
    cvector x[MAX_RADIX], *results = to + p.places[block];
    for (unsigned leg = 0; leg < radix; leg++) store(x + leg, load(from + leg * p.blocks));
    butterfly(x, p.roots, radix);
    for (unsigned leg = 0; leg < radix; leg++) store(results + leg, load(x + leg));
  }
}

INLINE void later_pass(cvector *data, pass p, unsigned radix) {
  ROLLED for (unsigned block = 0; block < p.blocks; block++, data += (radix - 1) * p.span) {
    const complex *twiddles = p.twiddles;
    ROLLED for (cvector *end = data + p.span; data != end; data++, twiddles += radix - 1) {
      cvector x[MAX_RADIX];
      store(x, load(data));
      for (unsigned leg = 1; leg < radix; leg++) {
        store(x + leg, mul(load(data + leg * p.span), splat(twiddles + leg - 1)));
      }
      butterfly(x, p.roots, radix);
      for (unsigned leg = 0; leg < radix; leg++) store(data + leg * p.span, load(x + leg));
    }
  }
}

// A function for each radix, so that each gets the registers to itself.
#define DEFINE_PASS(name, radix)                                                                                       \
  static __attribute__((noinline)) void name(const cvector *from, cvector *to, const pass *p) {                        \
    if (p->span == 1) first_pass(from, to, *p, radix);                                                                 \
    else later_pass(to, *p, radix);                                                                                    \
  }
DEFINE_PASS(pass2, 2)
DEFINE_PASS(pass3, 3)
DEFINE_PASS(pass4, 4)
DEFINE_PASS(pass5, 5)
DEFINE_PASS(pass7, 7)
DEFINE_PASS(pass_odd, p->radix | 1)

/** Only ever the first pass. */
static __attribute__((noinline)) void pass8(const cvector *from, cvector *to, const pass *p) {
  first_pass(from, to, *p, 8);
}

/** Goes through the slots in order, so `to` may be the slot before `from`. */
EXPORT(transform)(void *from, void *to, unsigned pitch, unsigned slots, const pass *passes, unsigned pass_count) {
  for (unsigned slot = 0; slot < slots; slot++) {
    cvector *values = slot_at(from, pitch, slot), *bins = slot_at(to, pitch, slot);
    if (pass_count == 0) store(bins, load(values));
    for (const pass *p = passes; p != passes + pass_count; p++) {
      switch (p->radix) {
        case 2: pass2(values, bins, p); break;
        case 3: pass3(values, bins, p); break;
        case 4: pass4(values, bins, p); break;
        case 5: pass5(values, bins, p); break;
        case 7: pass7(values, bins, p); break;
        case 8: pass8(values, bins, p); break;
        default: pass_odd(values, bins, p);
      }
    }
  }
}
