// Elementwise operations with broadcasting, for any dtypes. ElementwiseJob in src/backend/elementwise.ts describes them.
#include "dtype.cuh"

constexpr int THREADS = 256;
constexpr int PER_THREAD = 4;
constexpr int MAX_RANK = 24;

enum Operation { COPY, ADD, SUB, MUL, ABS, CONJ, IMAG, JOIN };
enum { SCALAR = -1, ABSENT = -2 };

struct Operand {
  const void* data;
  long long dtype;
  long long strides[MAX_RANK];
};

struct ElementwiseJob {
  void* target;
  long long target_dtype, operation, first, count, rank;
  long long shape[MAX_RANK], shifts[MAX_RANK];
  Operand a, b;
  Integer scalar_integer;
  double scalar_re, scalar_im;
};

INLINE Integer magnitude(Integer a) { return (long long)a < 0 ? 0 - a : a; }
INLINE float magnitude(float a) { return fabsf(a); }
INLINE double magnitude(double a) { return fabs(a); }

template <typename Value>
INLINE Value apply(int operation, Value a, Value b) {
  switch (operation) {
    case ADD: return a + b;
    case SUB: return a - b;
    case MUL: return a * b;
    case ABS: return magnitude(a);
    case IMAG: return 0;
    default: return a;
  }
}

INLINE float magnitude(Complex<float> a) { return hypotf(a.re, a.im); }
INLINE double magnitude(Complex<double> a) { return hypot(a.re, a.im); }

template <typename Real>
INLINE Complex<Real> apply(int operation, Complex<Real> a, Complex<Real> b) {
  switch (operation) {
    case ADD: return a + b;
    case SUB: return a - b;
    case MUL: return a * b;
    case ABS: return {magnitude(a), 0};
    case CONJ: return conjugate(a);
    case IMAG: return {a.im, 0};
    case JOIN: return {a.re, b.re};
    default: return a;
  }
}

INLINE void store(void* data, int dtype, long long index, Integer value) {
  switch (dtype) {
    case BOOL: ((unsigned char*)data)[index] = value != 0; break;
    case INT8: case UINT8: ((unsigned char*)data)[index] = (unsigned char)value; break;
    case INT16: case UINT16: ((unsigned short*)data)[index] = (unsigned short)value; break;
    case INT32: case UINT32: ((unsigned*)data)[index] = (unsigned)value; break;
    default: ((Integer*)data)[index] = value;
  }
}

INLINE void store(void* data, int, long long index, float value) { ((float*)data)[index] = value; }
INLINE void store(void* data, int, long long index, double value) { ((double*)data)[index] = value; }

template <typename Real>
INLINE void store(void* data, int dtype, long long index, Complex<Real> value) {
  if (dtype >= COMPLEX64) ((Complex<Real>*)data)[index] = value;
  else if (dtype == BOOL) ((unsigned char*)data)[index] = value.re != 0 || value.im != 0;
  else ((Real*)data)[index] = value.re;
}

template <typename Value>
INLINE void load_operand(const void* data, int dtype, Value scalar, const long long (&index)[PER_THREAD],
                         Value (&values)[PER_THREAD]) {
  if (dtype >= 0) return load_values(data, dtype, index, values);
#pragma unroll
  for (int i = 0; i < PER_THREAD; i++) values[i] = scalar;
}

template <typename Value>
INLINE void run(const ElementwiseJob& job, Value scalar) {
  const long long start = job.first + (long long)blockIdx.x * (THREADS * PER_THREAD) + threadIdx.x;
  const long long end = job.first + job.count;
  if (start >= end) return;

  unsigned long long rest[PER_THREAD];
  long long index_a[PER_THREAD] = {}, index_b[PER_THREAD] = {};
#pragma unroll
  for (int i = 0; i < PER_THREAD; i++) rest[i] = start + i * THREADS < end ? start + i * THREADS : start;
  // Most jobs have one axis, and their loads should not wait for the general index arithmetic.
  const bool flat = job.rank == 1 && job.shifts[0] == 0;
  if (flat) {
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
      index_a[i] = rest[i] * job.a.strides[0];
      index_b[i] = rest[i] * job.b.strides[0];
    }
  }
#pragma unroll 1
  for (int axis = flat ? -1 : (int)job.rank - 1; axis >= 0; axis--) {
    const unsigned long long length = job.shape[axis];
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
      const unsigned long long above = axis > 0 ? rest[i] / length : 0;
      unsigned long long position = rest[i] - above * length + job.shifts[axis];
      if (position >= length) position -= length;
      index_a[i] += position * job.a.strides[axis];
      index_b[i] += position * job.b.strides[axis];
      rest[i] = above;
    }
  }

  Value a[PER_THREAD], b[PER_THREAD];
  load_operand(job.a.data, (int)job.a.dtype, scalar, index_a, a);
  load_operand(job.b.data, (int)job.b.dtype, scalar, index_b, b);
#pragma unroll
  for (int i = 0; i < PER_THREAD; i++) {
    const long long index = start + i * THREADS;
    if (index < end) store(job.target, (int)job.target_dtype, index, apply((int)job.operation, a[i], b[i]));
  }
}

#define ELEMENTWISE(name, ...)                                                                    \
  extern "C" __global__ void __launch_bounds__(THREADS) elementwise_##name(ElementwiseJob job) { \
    run(job, __VA_ARGS__);                                                                        \
  }

ELEMENTWISE(integer, job.scalar_integer)
ELEMENTWISE(float32, (float)job.scalar_re)
ELEMENTWISE(float64, job.scalar_re)
ELEMENTWISE(complex64, Complex<float>{(float)job.scalar_re, (float)job.scalar_im})
ELEMENTWISE(complex128, Complex<double>{job.scalar_re, job.scalar_im})
