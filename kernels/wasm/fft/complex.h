// Arithmetic on LANES complex values at once.
#pragma once
#include <stdbool.h>
#include <wasm_simd128.h>

#define EXPORT(name) __attribute__((export_name(#name))) void name
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("clang loop unroll(full)")
#define ROLLED _Pragma("clang loop unroll(disable)")

typedef real vector __attribute__((vector_size(16), aligned(sizeof(real)), may_alias));
typedef struct {
  real re, im;
} complex;
typedef struct {
  vector re, im;
} cvector;

#if LANES == 4
#define SPLAT(x) ((vector){x, x, x, x})
#define EVEN_LANES 0, 2, 4, 6
#define ODD_LANES 1, 3, 5, 7
#define LOW_HALVES 0, 4, 1, 5
#define HIGH_HALVES 2, 6, 3, 7
#define REVERSED_LANES 3, 2, 1, 0
#else
#define SPLAT(x) ((vector){x, x})
#define EVEN_LANES 0, 2
#define ODD_LANES 1, 3
#define LOW_HALVES 0, 2
#define HIGH_HALVES 1, 3
#define REVERSED_LANES 1, 0
#endif

/** LANES complex values in the order that arrays hold them. */
typedef struct {
  vector low, high;
} interleaved;

INLINE cvector deinterleave(interleaved x) {
  return (cvector){__builtin_shufflevector(x.low, x.high, EVEN_LANES),
                   __builtin_shufflevector(x.low, x.high, ODD_LANES)};
}

INLINE interleaved interleave(cvector x) {
  return (interleaved){__builtin_shufflevector(x.re, x.im, LOW_HALVES),
                       __builtin_shufflevector(x.re, x.im, HIGH_HALVES)};
}

#if LANES == 4
/** Rows become columns. */
INLINE void transpose(vector x[4]) {
  vector low01 = __builtin_shufflevector(x[0], x[1], LOW_HALVES);
  vector low23 = __builtin_shufflevector(x[2], x[3], LOW_HALVES);
  vector high01 = __builtin_shufflevector(x[0], x[1], HIGH_HALVES);
  vector high23 = __builtin_shufflevector(x[2], x[3], HIGH_HALVES);
  x[0] = __builtin_shufflevector(low01, low23, 0, 1, 4, 5);
  x[1] = __builtin_shufflevector(low01, low23, 2, 3, 6, 7);
  x[2] = __builtin_shufflevector(high01, high23, 0, 1, 4, 5);
  x[3] = __builtin_shufflevector(high01, high23, 2, 3, 6, 7);
}
#endif

INLINE cvector load_run(const void *from) {
  const vector *halves = from;
  return deinterleave((interleaved){halves[0], halves[1]});
}

INLINE void store_run(void *to, cvector x) {
  vector *halves = to;
  interleaved run = interleave(x);
  halves[0] = run.low;
  halves[1] = run.high;
}

/** Part by part: copying the struct whole can become a call to memory.copy. */
INLINE cvector load(const cvector *from) { return (cvector){from->re, from->im}; }

INLINE void store(cvector *to, cvector x) {
  to->re = x.re;
  to->im = x.im;
}

INLINE cvector splat(const complex *x) { return (cvector){SPLAT(x->re), SPLAT(x->im)}; }
INLINE cvector add(cvector a, cvector b) { return (cvector){a.re + b.re, a.im + b.im}; }
INLINE cvector sub(cvector a, cvector b) { return (cvector){a.re - b.re, a.im - b.im}; }
/** a + ib */
INLINE cvector add_i(cvector a, cvector b) { return (cvector){a.re - b.im, a.im + b.re}; }
/** a - ib */
INLINE cvector sub_i(cvector a, cvector b) { return (cvector){a.re + b.im, a.im - b.re}; }
INLINE cvector scaled(cvector a, vector factor) { return (cvector){a.re * factor, a.im * factor}; }
INLINE cvector mul(cvector a, cvector b) { return (cvector){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }

INLINE cvector reversed(cvector x) {
  return (cvector){__builtin_shufflevector(x.re, x.re, REVERSED_LANES),
                   __builtin_shufflevector(x.im, x.im, REVERSED_LANES)};
}

INLINE void *slot_at(void *slots, unsigned pitch, unsigned index) { return (char *)slots + index * pitch; }
