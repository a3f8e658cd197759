// Reading arrays whose dtype is known only at run time.
#pragma once
#include "complex.cuh"

// In the order of DTYPES in src/core/dtype.ts.
enum DType { BOOL, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, FLOAT32, FLOAT64, COMPLEX64, COMPLEX128 };

// Integers of every width are worked on in 64 bits, where they wrap as the narrow ones do.
typedef unsigned long long Integer;

template <typename To>
struct Convert {
  template <typename From>
  static INLINE To from(From value) { return (To)value; }
  template <typename From>
  static INLINE To from(Complex<From> value) { return (To)value.re; }
};

template <>
struct Convert<Integer> {
  template <typename From>
  static INLINE Integer from(From value) { return (Integer)value; }
  static INLINE Integer from(double value) { return value < 0 ? (Integer)(long long)value : (Integer)value; }
  static INLINE Integer from(float value) { return value < 0 ? (Integer)(long long)value : (Integer)value; }
  template <typename From>
  static INLINE Integer from(Complex<From> value) { return from(value.re); }
};

template <typename Real>
struct Convert<Complex<Real>> {
  template <typename From>
  static INLINE Complex<Real> from(From value) { return {(Real)value, 0}; }
  template <typename From>
  static INLINE Complex<Real> from(Complex<From> value) { return {(Real)value.re, (Real)value.im}; }
};

template <typename Stored, typename To, int COUNT>
INLINE void load_as(const void* data, const long long (&index)[COUNT], To (&values)[COUNT]) {
#pragma unroll
  for (int i = 0; i < COUNT; i++) values[i] = Convert<To>::from(((const Stored*)data)[index[i]]);
}

// Several values at once: with the choice of dtype outside the loop, their loads are in flight together.
template <typename To, int COUNT>
INLINE void load_values(const void* data, int dtype, const long long (&index)[COUNT], To (&values)[COUNT]) {
  switch (dtype) {
    case INT8: return load_as<signed char>(data, index, values);
    case INT16: return load_as<short>(data, index, values);
    case INT32: return load_as<int>(data, index, values);
    case INT64: return load_as<long long>(data, index, values);
    case UINT16: return load_as<unsigned short>(data, index, values);
    case UINT32: return load_as<unsigned>(data, index, values);
    case UINT64: return load_as<unsigned long long>(data, index, values);
    case FLOAT32: return load_as<float>(data, index, values);
    case FLOAT64: return load_as<double>(data, index, values);
    case COMPLEX64: return load_as<Complex<float>>(data, index, values);
    case COMPLEX128: return load_as<Complex<double>>(data, index, values);
    default: return load_as<unsigned char>(data, index, values);
  }
}
