// The arithmetic behind cuFFT: radix 2, and Bluestein's convolution for other lengths.
#include "double.h"

#include <complex.h>
#include <math.h>

/** The tables of the last length, since rows come in batches. */
static struct {
  size_t length, padded;
  double complex *roots, *chirp, *filter, *scratch;
} tables;

static double complex half_turns(size_t numerator, size_t denominator) { return cexp(-M_PI * numerator / denominator * I); }

static void conjugate(double complex *values, size_t length) {
  for (size_t i = 0; i < length; i++) values[i] = conj(values[i]);
}

static void forward_padded(double complex *values) {
  size_t length = tables.padded;
  for (size_t i = 1, reversed = 0; i < length; i++) {
    for (size_t bit = length / 2; !((reversed ^= bit) & bit);) bit /= 2;
    if (i >= reversed) continue;
    double complex held = values[i];
    values[i] = values[reversed];
    values[reversed] = held;
  }
  for (size_t half = 1; half < length; half *= 2) {
    for (double complex *even = values; even < values + length; even += 2 * half) {
      for (size_t k = 0; k < half; k++) {
        double complex odd = even[half + k] * tables.roots[half + k];
        even[half + k] = even[k] - odd;
        even[k] += odd;
      }
    }
  }
}

static void prepare(size_t length) {
  size_t padded = 1;
  while (padded != length && padded < 2 * length - 1) padded *= 2;
  free(tables.roots);
  tables.length = length;
  tables.padded = padded;
  tables.roots = calloc(4 * padded, sizeof *tables.roots);
  tables.chirp = tables.roots + padded;
  tables.filter = tables.chirp + padded;
  tables.scratch = tables.filter + padded;
  for (size_t half = 1; half < padded; half *= 2) {
    for (size_t k = 0; k < half; k++) tables.roots[half + k] = half_turns(k, half);
  }
  if (padded == length) return;
  for (size_t k = 0; k < length; k++) {
    tables.chirp[k] = half_turns(k * k % (2 * length), length);
    tables.filter[k] = tables.filter[(padded - k) % padded] = conj(tables.chirp[k]) / padded;
  }
  forward_padded(tables.filter);
}

static void forward_by_convolution(double complex *values) {
  double complex *scratch = tables.scratch;
  for (size_t k = 0; k < tables.padded; k++) scratch[k] = k < tables.length ? values[k] * tables.chirp[k] : 0;
  forward_padded(scratch);
  for (size_t k = 0; k < tables.padded; k++) scratch[k] = conj(scratch[k] * tables.filter[k]);
  forward_padded(scratch);
  for (size_t k = 0; k < tables.length; k++) values[k] = conj(scratch[k]) * tables.chirp[k];
}

void transform(double complex *values, size_t length, int sign) {
  if (tables.length != length) prepare(length);
  if (sign > 0) conjugate(values, length);
  if (tables.padded == length) forward_padded(values);
  else forward_by_convolution(values);
  if (sign > 0) conjugate(values, length);
}
