// CUDA's arithmetic built-ins. Host headers stay out, because kernels written for NVRTC may reuse their names.
#pragma once

#define UNARY(name)                                            \
  inline double name(double x) { return __builtin_##name(x); } \
  inline float name(float x) { return __builtin_##name##f(x); } \
  inline float name##f(float x) { return __builtin_##name##f(x); }
#define BINARY(name)                                                        \
  inline double name(double x, double y) { return __builtin_##name(x, y); } \
  inline float name(float x, float y) { return __builtin_##name##f(x, y); } \
  inline float name##f(float x, float y) { return __builtin_##name##f(x, y); }
UNARY(sqrt) UNARY(fabs) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(rint) UNARY(round)
UNARY(sin) UNARY(cos) UNARY(exp) UNARY(exp2) UNARY(log) UNARY(log2)
BINARY(hypot) BINARY(fmin) BINARY(fmax) BINARY(fmod) BINARY(pow) BINARY(atan2) BINARY(copysign)
#undef UNARY
#undef BINARY

inline double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
inline float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
inline float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
template <class T> bool isnan(T x) { return __builtin_isnan(x); }
template <class T> bool isinf(T x) { return __builtin_isinf(x); }
template <class T> bool isfinite(T x) { return __builtin_isfinite(x); }
template <class T> bool signbit(T x) { return __builtin_signbit(x); }
template <class T> auto abs(T x) { return x <= 0 ? 0 - x : +x; }
// A NaN gives way to the other value.
template <class A, class B> auto min(A a, B b) -> decltype(a + b) { return b < a || a != a ? b : a; }
template <class A, class B> auto max(A a, B b) -> decltype(a + b) { return b > a || a != a ? b : a; }
inline void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }

/** Exact at every quarter turn, as CUDA's is. */
inline void sincospi(double x, double *sine, double *cosine) {
  double quarters = rint(2 * x), angle = (x - quarters / 2) * 3.14159265358979323846;
  double s = sin(angle), c = cos(angle);
  int quadrant = (long long)quarters & 3;
  *sine = quadrant == 0 ? s : quadrant == 1 ? c : quadrant == 2 ? -s : -c;
  *cosine = quadrant == 0 ? c : quadrant == 1 ? -s : quadrant == 2 ? -c : s;
}
inline void sincospif(float x, float *sine, float *cosine) {
  double s, c;
  sincospi(x, &s, &c);
  *sine = s;
  *cosine = c;
}
inline void sincospi(float x, float *sine, float *cosine) { sincospif(x, sine, cosine); }
inline double sinpi(double x) { double s, c; return sincospi(x, &s, &c), s; }
inline double cospi(double x) { double s, c; return sincospi(x, &s, &c), c; }
inline float sinpif(float x) { return sinpi(x); }
inline float cospif(float x) { return cospi(x); }
inline void __sincosf(float x, float *sine, float *cosine) { *sine = sinf(x), *cosine = cosf(x); }

inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }

// The host's build fuses nothing, so plain operations round as these do.
#define ROUNDED(name, operator)                                          \
  inline float __f##name##_rn(float x, float y) { return x operator y; } \
  inline double __d##name##_rn(double x, double y) { return x operator y; }
ROUNDED(add, +) ROUNDED(sub, -) ROUNDED(mul, *) ROUNDED(div, /)
#undef ROUNDED

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned __umulhi(unsigned x, unsigned y) { return uint64_t(x) * y >> 32; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) { return (unsigned __int128)x * y >> 64; }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) { return (uint64_t(high) << 32 | low) << (shift & 31) >> 32; }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) { return (uint64_t(high) << 32 | low) >> (shift & 31); }

inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; bit++) reversed |= (x >> bit & 1) << (31 - bit);
  return reversed;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  unsigned result = 0;
  for (int i = 0; i < 4; i++) result |= ((uint64_t(high) << 32 | low) >> 8 * (selectors >> 4 * i & 7) & 255) << 8 * i;
  return result;
}

#define BYTEWISE(name, byte)                                \
  inline unsigned name(unsigned first, unsigned second) {   \
    unsigned result = 0;                                    \
    for (int shift = 0; shift < 32; shift += 8) {           \
      unsigned a = first >> shift & 255, b = second >> shift & 255; \
      result |= ((byte) & 255) << shift;                    \
    }                                                       \
    return result;                                          \
  }
BYTEWISE(__vadd4, a + b) BYTEWISE(__vsub4, a - b) BYTEWISE(__vminu4, min(a, b)) BYTEWISE(__vmaxu4, max(a, b))
#undef BYTEWISE
