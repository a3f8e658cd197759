// A power-of-two FFT in one pass over memory. Each thread keeps 16 values of a row in registers: those at its own
// position plus multiples of N / 16. Stockham stages of radix 16 (the last may be smaller) trade them through shared
// memory, and the last stage leaves every result in the register from which it is stored.
#pragma once
#include "complex.cuh"

constexpr int RADIX = 16;

enum Layout { COMPLEX_VALUES, REAL_VALUES, HALF_SPECTRUM };

struct FusedSide {
  void* data;
  long long length, layout;
};

struct FusedJob {
  FusedSide target, source;
  const void* twiddles;
  long long rows, inverse;
  double scale;
};

// Multiplies by exp(-2 pi i sixteenths / 16), for sixteenths below 8 that are known when compiling.
template <typename Real>
INLINE Complex<Real> rotate(Complex<Real> a, int sixteenths) {
  constexpr Real COS = (Real)0.92387953251128675613, SIN = (Real)0.38268343236508977173;
  constexpr Real HALF_ROOT = (Real)0.70710678118654752440;
  if (sixteenths >= 4) a = {a.im, -a.re};
  switch (sixteenths % 4) {
    case 1: return a * Complex<Real>{COS, -SIN};
    case 2: return Complex<Real>{a.re + a.im, a.im - a.re} * HALF_ROOT;
    case 3: return a * Complex<Real>{SIN, -COS};
    default: return a;
  }
}

template <int LENGTH, typename Real>
INLINE void register_fft(Complex<Real> (&values)[LENGTH]) {
  if constexpr (LENGTH > 1) {
    constexpr int HALF = LENGTH / 2;
    Complex<Real> even[HALF], odd[HALF];
#pragma unroll
    for (int i = 0; i < HALF; i++) {
      even[i] = values[2 * i];
      odd[i] = values[2 * i + 1];
    }
    register_fft(even);
    register_fft(odd);
#pragma unroll
    for (int i = 0; i < HALF; i++) {
      const Complex<Real> turned = rotate(odd[i], i * (RADIX / LENGTH));
      values[i] = even[i] + turned;
      values[i + HALF] = even[i] - turned;
    }
  }
}

template <int N, typename Real>
struct FusedFft {
  typedef Complex<Real> Value;
  typedef Value Values[RADIX];

  static constexpr int ROW_THREADS = N / RADIX;
  static constexpr int THREADS = ROW_THREADS > 128 ? ROW_THREADS : 128;
  static constexpr int BLOCK_VALUES = THREADS * RADIX;
  static constexpr int PADDED_VALUES = BLOCK_VALUES + BLOCK_VALUES / RADIX;
  // Where whole values would not fit an ordinary card's 48 KiB, the two parts take turns.
  static constexpr bool BY_PARTS = PADDED_VALUES * sizeof(Value) > 48 * 1024;
  static constexpr int SLOT_BYTES = BY_PARTS ? sizeof(Real) : sizeof(Value);
  static constexpr int SHARED_VALUES = PADDED_VALUES * SLOT_BYTES / sizeof(Value);
  // The threads of a short row would touch memory in scraps, so the block reads and writes its rows as one run.
  static constexpr bool SHORT_ROWS = ROW_THREADS < 16;

  // Positions count values from the start of the block's first row.
  static INLINE unsigned row_start() { return threadIdx.x / ROW_THREADS * N; }
  static INLINE unsigned row_thread() { return threadIdx.x % ROW_THREADS; }
  static INLINE unsigned held_position() { return row_start() + row_thread(); }

  // Gaps that spread runs of SPAN values, written RADIX * SPAN apart, over all banks.
  template <int SPAN>
  static INLINE unsigned padded(unsigned position) {
    constexpr int BANKS = 128 / SLOT_BYTES;
    constexpr int PERIOD = RADIX * SPAN > BANKS ? RADIX * SPAN : BANKS;
    return SPAN < BANKS ? position + position / PERIOD * SPAN : position;
  }

  // Puts register i at position from + i * FROM_STEP, then fills it from position to + i * TO_STEP.
  template <int SPAN, int FROM_STEP, int TO_STEP, bool FIRST>
  static INLINE void trade(Values& values, Value* shared, unsigned from, unsigned to) {
    // No sum here carries into the next gap, so its terms can be padded apart and one of them is a constant.
    const auto pass = [&](auto* slots, bool first, auto part) {
      if (!first) __syncthreads();
#pragma unroll
      for (int slot = 0; slot < RADIX; slot++) (slots + padded<SPAN>(from))[padded<SPAN>(slot * FROM_STEP)] = *part(slot);
      __syncthreads();
#pragma unroll
      for (int slot = 0; slot < RADIX; slot++) *part(slot) = (slots + padded<SPAN>(to))[padded<SPAN>(slot * TO_STEP)];
    };
    if constexpr (BY_PARTS) {
      pass((Real*)shared, FIRST, [&](int slot) { return &values[slot].re; });
      pass((Real*)shared, false, [&](int slot) { return &values[slot].im; });
    } else {
      pass(shared, FIRST, [&](int slot) { return &values[slot]; });
    }
  }

  // Joins transforms of length SPAN into longer ones, and goes on until they have length N.
  template <int SPAN>
  static INLINE void stages(Values& values, Value* shared, const Value* __restrict__ twiddles) {
    constexpr int LEGS = N / SPAN < RADIX ? N / SPAN : RADIX;
    constexpr int BUTTERFLIES = RADIX / LEGS;
#pragma unroll
    for (int butterfly = 0; butterfly < BUTTERFLIES; butterfly++) {
      const unsigned phase = (row_thread() + butterfly * ROW_THREADS) % SPAN;
      Value legs[LEGS];
#pragma unroll
      for (int leg = 0; leg < LEGS; leg++) {
        legs[leg] = values[butterfly + leg * BUTTERFLIES];
        if (SPAN > 1 && leg > 0) legs[leg] = legs[leg] * (twiddles + phase)[leg * SPAN - RADIX];
      }
      register_fft(legs);
#pragma unroll
      for (int leg = 0; leg < LEGS; leg++) values[butterfly + leg * BUTTERFLIES] = legs[leg];
    }
    if constexpr (SPAN * LEGS < N) {
      const unsigned start = row_start() + row_thread() / SPAN * (SPAN * RADIX) + row_thread() % SPAN;
      trade<SPAN, SPAN, ROW_THREADS, SPAN == 1 && !SHORT_ROWS>(values, shared, start, held_position());
      stages<SPAN * RADIX>(values, shared, twiddles);
    }
  }

  // Where a thread's registers lie in memory: the first `count` are present, `step` values apart from `column` of `row`.
  struct Places {
    long long row, step;
    int column, count;
  };

  // Columns from `length` on, and rows past the last, are not present.
  static INLINE Places places(const FusedSide& side, int length, long long rows) {
    constexpr int WIDTH = SHORT_ROWS ? N : ROW_THREADS;
    const long long row = (long long)blockIdx.x * (BLOCK_VALUES / N) + threadIdx.x / WIDTH;
    const int column = threadIdx.x % WIDTH;
    if (row >= rows || column >= length) return {0, 0, 0, 0};
    if (!SHORT_ROWS) return {row * side.length, ROW_THREADS, column, (length - column + ROW_THREADS - 1) / ROW_THREADS};
    constexpr int ROWS_APART = THREADS / WIDTH;
    const int rows_left = rows - row < BLOCK_VALUES ? (int)(rows - row) : BLOCK_VALUES;
    return {row * side.length, ROWS_APART * side.length, column, (rows_left + ROWS_APART - 1) / ROWS_APART};
  }

  static INLINE void load(Values& values, const FusedJob& job) {
    const int length = job.source.length < N ? (int)job.source.length : N;
    const Places at = places(job.source, job.source.layout == HALF_SPECTRUM ? N : length, job.rows);
    const long long step = SHORT_ROWS ? at.step : ROW_THREADS;
#pragma unroll
    for (int slot = 0; slot < RADIX; slot++) values[slot] = {0, 0};
    if (job.source.layout == REAL_VALUES) {
      const Real* next = (const Real*)job.source.data + at.row + at.column;
#pragma unroll
      for (int slot = 0; slot < RADIX; slot++, next += step) {
        if (slot < at.count) values[slot].re = *next;
      }
    } else if (job.source.layout == COMPLEX_VALUES) {
      const Value* next = (const Value*)job.source.data + at.row + at.column;
#pragma unroll
      for (int slot = 0; slot < RADIX; slot++, next += step) {
        if (slot < at.count) values[slot] = *next;
      }
    } else {
      const Value* row = (const Value*)job.source.data + at.row;
#pragma unroll
      for (int slot = 0; slot < RADIX; slot++, row += SHORT_ROWS ? step : 0) {
        const int column = SHORT_ROWS ? at.column : at.column + slot * ROW_THREADS;
        const bool mirrored = SHORT_ROWS ? column >= N / 2 : slot >= RADIX / 2;
        const int bin = mirrored ? N - column : column;
        if (slot < at.count && bin < length) values[slot] = row[bin];
        if (mirrored) values[slot].im = -values[slot].im;
        if ((SHORT_ROWS || slot % (RADIX / 2) == 0) && bin % (N / 2) == 0) values[slot].im = 0;
      }
    }
  }

  static INLINE void store(const Values& values, const FusedJob& job) {
    const Places at = places(job.target, (int)job.target.length, job.rows);
    const long long step = SHORT_ROWS ? at.step : ROW_THREADS;
    if (job.target.layout == REAL_VALUES) {
      Real* next = (Real*)job.target.data + at.row + at.column;
#pragma unroll
      for (int slot = 0; slot < RADIX; slot++, next += step) {
        if (slot < at.count) *next = values[slot].re;
      }
    } else {
      Value* next = (Value*)job.target.data + at.row + at.column;
#pragma unroll
      for (int slot = 0; slot < RADIX; slot++, next += step) {
        if (slot < at.count) *next = values[slot];
      }
    }
  }

  static INLINE void run(const FusedJob& job, Value* shared) {
    // The inverse is the forward transform between two conjugations.
    const Real sign = job.inverse ? -1 : 1;
    const Real scale = (Real)job.scale;
    Values values;
    load(values, job);
    if constexpr (SHORT_ROWS) trade<1, THREADS, ROW_THREADS, true>(values, shared, threadIdx.x, held_position());
#pragma unroll
    for (int slot = 0; slot < RADIX; slot++) values[slot].im *= sign;
    stages<1>(values, shared, (const Value*)job.twiddles);
#pragma unroll
    for (int slot = 0; slot < RADIX; slot++) values[slot] = {values[slot].re * scale, values[slot].im * (scale * sign)};
    if constexpr (SHORT_ROWS) trade<1, ROW_THREADS, THREADS, false>(values, shared, held_position(), threadIdx.x);
    store(values, job);
  }
};

// 1024 threads on a multiprocessor leave each 64 registers.
#define FUSED_FFT(N)                                                                                        \
  typedef FusedFft<N, float> Fft##N;                                                                        \
  extern "C" __global__ void __launch_bounds__(Fft##N::THREADS, 1024 / Fft##N::THREADS) fft_##N(FusedJob job) { \
    __shared__ Complex<float> shared[Fft##N::SHARED_VALUES];                                                \
    Fft##N::run(job, shared);                                                                               \
  }
