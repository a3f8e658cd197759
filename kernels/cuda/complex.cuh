#pragma once

#define INLINE __device__ __forceinline__

template <typename Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re, im;
};

template <typename Real>
INLINE Complex<Real> operator+(Complex<Real> a, Complex<Real> b) {
  return {a.re + b.re, a.im + b.im};
}

template <typename Real>
INLINE Complex<Real> operator-(Complex<Real> a, Complex<Real> b) {
  return {a.re - b.re, a.im - b.im};
}

template <typename Real>
INLINE Complex<Real> operator*(Complex<Real> a, Complex<Real> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <typename Real>
INLINE Complex<Real> operator*(Complex<Real> a, Real factor) {
  return {a.re * factor, a.im * factor};
}

template <typename Real>
INLINE Complex<Real> conjugate(Complex<Real> a) {
  return {a.re, -a.im};
}

template <typename Real>
INLINE Complex<Real> times_i(Complex<Real> a) {
  return {-a.im, a.re};
}

// exp(pi i numerator / denominator)
INLINE Complex<float> half_turns(float numerator, float denominator) {
  Complex<float> turn;
  sincospif(numerator / denominator, &turn.im, &turn.re);
  return turn;
}

// Far too long to repeat at each use.
static __device__ __noinline__ Complex<double> half_turns(double numerator, double denominator) {
  Complex<double> turn;
  sincospi(numerator / denominator, &turn.im, &turn.re);
  return turn;
}
