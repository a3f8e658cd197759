// Tables that depend on a call or are too long to make on the host, and products of rows by them.
#include "dtype.cuh"

constexpr int THREADS = 256;
constexpr int PER_THREAD = 4;

INLINE long long thread_index() { return (long long)blockIdx.x * THREADS + threadIdx.x; }

template <typename Real>
INLINE Complex<Real> narrow(Complex<double> value) {
  return {(Real)value.re, (Real)value.im};
}

struct ChirpJob {
  void *chirp, *kernel;
  long long n, padded;
};

// Bluestein's chirp exp(-pi i j^2 / n) with zeros after it, and its conjugate wrapped around for the convolution.
template <typename Real>
INLINE void make_chirp(const ChirpJob& job) {
  const long long index = thread_index();
  if (index >= job.padded) return;
  const unsigned long long j = index < job.n ? index : job.padded - index;
  Complex<Real> value = {0, 0};
  if ((long long)j < job.n) value = narrow<Real>(half_turns((double)(j * j % (2 * job.n)), (double)job.n));
  ((Complex<Real>*)job.kernel)[index] = value;
  ((Complex<Real>*)job.chirp)[index] = index < job.n ? conjugate(value) : Complex<Real>{0, 0};
}

struct ResponseJob {
  void* table;
  const void* response;
  long long dtype, count, of_real_signal;
};

// A filter's response as a chain applies it to conjugated values. For a real signal that travels as pairs, the table
// also separates the spectrum of the pairs before the product and joins it again afterwards.
template <typename Real>
INLINE void prepare_response(const ResponseJob& job) {
  const long long k = thread_index();
  if (k >= job.count) return;
  Complex<Real>* table = (Complex<Real>*)job.table;
  const long long bins[2] = {k, job.of_real_signal ? job.count - k : k};
  Complex<double> gains[2];
  load_values(job.response, (int)job.dtype, bins, gains);
  if (!job.of_real_signal) {
    table[k] = narrow<Real>(conjugate(gains[0]));
    return;
  }
  if (k == 0) gains[0].im = gains[1].im = 0;
  const Complex<double> low = gains[0], high = conjugate(gains[1]), turn = half_turns((double)k, (double)job.count);
  table[2 * k] = narrow<Real>(conjugate(low * (1 - turn.im) + high * (1 + turn.im)));
  table[2 * k + 1] = narrow<Real>(conjugate(times_i(low - high) * turn.re));
}

struct ProductJob {
  void* target;
  long long target_length;
  const void* source;
  long long source_length;
  const void* table;  // null for ones
  long long conjugate_source, conjugate_target;
  double scale;
};

// Rows times a table and a scale, cut or padded with zeros to the target's length. It may work in place.
template <typename Real>
INLINE void multiply_rows(const ProductJob& job) {
  typedef Complex<Real> Value;
  const unsigned row_blocks = (unsigned)((job.target_length + THREADS * PER_THREAD - 1) / (THREADS * PER_THREAD));
  const long long row = blockIdx.x / row_blocks;
  const long long first = (long long)(blockIdx.x % row_blocks) * (THREADS * PER_THREAD) + threadIdx.x;
  const long long limit = job.source_length < job.target_length ? job.source_length : job.target_length;
  Value values[PER_THREAD] = {};
#pragma unroll
  for (int i = 0; i < PER_THREAD; i++) {
    if (first + i * THREADS < limit) values[i] = ((const Value*)job.source)[row * job.source_length + first + i * THREADS];
  }
#pragma unroll
  for (int i = 0; i < PER_THREAD; i++) {
    const long long column = first + i * THREADS;
    if (column >= job.target_length) return;
    Value value = (job.conjugate_source ? conjugate(values[i]) : values[i]) * (Real)job.scale;
    if (job.table) value = value * ((const Value*)job.table)[column];
    ((Value*)job.target)[row * job.target_length + column] = job.conjugate_target ? conjugate(value) : value;
  }
}

#define IN_BOTH_PRECISIONS(name, Job)                                                                 \
  extern "C" __global__ void __launch_bounds__(THREADS) name##_single(Job job) { name<float>(job); } \
  extern "C" __global__ void __launch_bounds__(THREADS) name##_double(Job job) { name<double>(job); }

IN_BOTH_PRECISIONS(make_chirp, ChirpJob)
IN_BOTH_PRECISIONS(prepare_response, ResponseJob)
IN_BOTH_PRECISIONS(multiply_rows, ProductJob)
