// Complex rows of length 2, 4 or 8, one to a thread. Bluestein's method would round even their plain sums.
#include "fft-stages.cuh"

constexpr int THREADS = 256;

struct TinyJob {
  void* target;
  const void* source;
  long long n, rows, inverse;
  double scale;
};

template <int N, typename Real>
INLINE void transform_row(const TinyJob& job, long long row) {
  const Complex<Real>* source = (const Complex<Real>*)job.source + row * N;
  Complex<Real>* target = (Complex<Real>*)job.target + row * N;
  Complex<Real> values[N];
#pragma unroll
  for (int i = 0; i < N; i++) values[i] = job.inverse ? conjugate(source[i]) : source[i];
  register_fft(values);
#pragma unroll
  for (int i = 0; i < N; i++) target[i] = (job.inverse ? conjugate(values[i]) : values[i]) * (Real)job.scale;
}

template <typename Real>
INLINE void tiny_rows(const TinyJob& job) {
  const long long row = (long long)blockIdx.x * THREADS + threadIdx.x;
  if (row >= job.rows) return;
  if (job.n == 2) transform_row<2, Real>(job, row);
  else if (job.n == 4) transform_row<4, Real>(job, row);
  else transform_row<8, Real>(job, row);
}

extern "C" __global__ void __launch_bounds__(THREADS) tiny_rows_single(TinyJob job) { tiny_rows<float>(job); }
extern "C" __global__ void __launch_bounds__(THREADS) tiny_rows_double(TinyJob job) { tiny_rows<double>(job); }
