// Brings values of any real dtype to the plan's precision.
#pragma once
#include <stdint.h>

#include "complex.h"

/** The order of `DTYPES` in src/core/dtype.ts. */
enum dtype { BOOL, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, FLOAT32, FLOAT64 };

#define CONVERT(type) \
  for (unsigned index = 0; index < count; index++) to[index] = (real)((const type *)from)[index]

EXPORT(convert)(const void *restrict from, real *restrict to, unsigned count, enum dtype dtype) {
  switch (dtype) {
    case INT8: CONVERT(int8_t); break;
    case INT16: CONVERT(int16_t); break;
    case INT32: CONVERT(int32_t); break;
    case INT64: CONVERT(int64_t); break;
    case BOOL:
    case UINT8: CONVERT(uint8_t); break;
    case UINT16: CONVERT(uint16_t); break;
    case UINT32: CONVERT(uint32_t); break;
    case UINT64: CONVERT(uint64_t); break;
    case FLOAT32: CONVERT(float); break;
    case FLOAT64: CONVERT(double); break;
  }
}
