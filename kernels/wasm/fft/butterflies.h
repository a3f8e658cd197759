// Forward DFTs of a few values, in place.
#pragma once
#include "complex.h"

/** `MAX_RADIX` in method.ts. */
#define MAX_RADIX 97

INLINE void butterfly2(cvector *x) {
  cvector sum = add(x[0], x[1]);
  x[1] = sub(x[0], x[1]);
  x[0] = sum;
}

INLINE void butterfly4(cvector *x) {
  cvector even_sum = add(x[0], x[2]), even_difference = sub(x[0], x[2]);
  cvector odd_sum = add(x[1], x[3]), odd_difference = sub(x[1], x[3]);
  x[0] = add(even_sum, odd_sum);
  x[1] = sub_i(even_difference, odd_difference);
  x[2] = sub(even_sum, odd_sum);
  x[3] = add_i(even_difference, odd_difference);
}

/** Here and below, `roots[k]` is exp(-2 pi i k / radix). */
INLINE void butterfly8(cvector *x, const complex *roots) {
  cvector even[4] = {x[0], x[2], x[4], x[6]}, odd[4] = {x[1], x[3], x[5], x[7]};
  butterfly4(odd);
  vector half_root2 = SPLAT(roots[1].re);
  odd[1] = scaled(sub_i(odd[1], odd[1]), half_root2);
  odd[3] = scaled(sub_i(odd[3], odd[3]), half_root2);
  butterfly4(even);
  UNROLLED for (int k = 0; k < 2; k++) {
    x[k] = add(even[k], odd[k]);
    x[k + 4] = sub(even[k], odd[k]);
    x[k + 2] = sub_i(even[k + 2], odd[k + 2]);
    x[k + 6] = add_i(even[k + 2], odd[k + 2]);
  }
}

/** Any odd radix. Values j and radix - j share their cosine and sine, and so do bins k and radix - k. */
INLINE void butterfly_odd(cvector *x, const complex *roots, unsigned radix) {
  unsigned half = radix / 2;
  cvector sums[MAX_RADIX / 2], differences[MAX_RADIX / 2];
  cvector first = load(x), total = first;
  for (unsigned j = 0; j < half; j++) {
    sums[j] = add(x[j + 1], x[radix - 1 - j]);
    differences[j] = sub(x[j + 1], x[radix - 1 - j]);
    total = add(total, sums[j]);
  }
  store(x, total);
  for (unsigned k = 1; k <= half; k++) {
    cvector cosines = add(first, scaled(sums[0], SPLAT(roots[k].re)));
    cvector sines = scaled(differences[0], SPLAT(roots[k].im));
    for (unsigned j = 1, turn = k; j < half; j++) {
      turn = turn + k < radix ? turn + k : turn + k - radix;
      cosines = add(cosines, scaled(sums[j], SPLAT(roots[turn].re)));
      sines = add(sines, scaled(differences[j], SPLAT(roots[turn].im)));
    }
    store(x + k, add_i(cosines, sines));
    store(x + radix - k, sub_i(cosines, sines));
  }
}

INLINE void butterfly(cvector *x, const complex *roots, unsigned radix) {
  if (radix % 2 == 1) butterfly_odd(x, roots, radix);
  else if (radix == 2) butterfly2(x);
  else if (radix == 4) butterfly4(x);
  else butterfly8(x, roots);
}
