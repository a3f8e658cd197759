// Transforms of contiguous rows in one pass over memory: each is read once, transformed, scaled and written once.
#pragma once
#include "fft-stages.cuh"

enum Layout {
  COMPLEX_VALUES,
  REAL_VALUES,
  REAL_PAIRS,     // two real values make a complex one, at any alignment; the length counts real ones
  HALF_SPECTRUM,  // complex values, with bin N after the N that are transformed
};

struct RowsJob {
  void* target;
  long long target_length;
  const void* source;
  long long source_length, source_limit, layout;  // values from the limit on count as zeros
  const void* twiddles;
  long long rows, conjugate_source, conjugate_target;
  double scale;
};

// From 512 on, 32 values to a thread save a trade or a barrier. In double precision they would not fit its registers.
template <int N, typename Real>
constexpr int ROW_RADIX = sizeof(Real) == 4 && N >= 512 ? 32 : 16;

template <int N, typename Real>
constexpr int ROW_BLOCK_VALUES = ROW_RADIX<N, Real> == 32 ? (N > 1024 ? N : 1024) : (N > 2048 ? N : 2048);

template <int N, typename Real>
struct Rows : Stages<N, Real, ROW_BLOCK_VALUES<N, Real>, 1, ROW_RADIX<N, Real>> {
  static constexpr int BLOCK_VALUES = ROW_BLOCK_VALUES<N, Real>;
  typedef Stages<N, Real, BLOCK_VALUES, 1, ROW_RADIX<N, Real>> Base;
  typedef typename Base::Value Value;
  typedef typename Base::Values Values;
  using Base::LINE_THREADS;
  using Base::RADIX;
  using Base::THREADS;

  // Two blocks would too often compute at once, and leave memory idle.
  static constexpr int RESIDENT_BLOCKS = N == 8192 ? 3 : Base::RESIDENT_BLOCKS;

  static constexpr int BLOCK_ROWS = BLOCK_VALUES / N;
  // The threads of a short row would touch memory in scraps, so the block reads and writes its rows as one run.
  static constexpr bool SHORT_ROWS = LINE_THREADS * sizeof(Value) < 128;
  static constexpr int WIDTH = SHORT_ROWS ? N : LINE_THREADS;

  // Where a thread's registers lie in memory: the first `count` are present, from `column` of row `row` on.
  struct Places {
    long long row;
    int column, count;
  };

  // Columns from `limit` on, and rows past the last, are not present.
  static INLINE Places places(unsigned block, int limit, long long rows) {
    const long long row = (long long)block * BLOCK_ROWS + threadIdx.x / WIDTH;
    const int column = threadIdx.x % WIDTH;
    if (row >= rows || column >= limit) return {0, 0, 0};
    if (!SHORT_ROWS) return {row, column, (limit - column + WIDTH - 1) / WIDTH};
    constexpr int ROWS_APART = THREADS / WIDTH;
    const int rows_left = rows - row < BLOCK_ROWS ? (int)(rows - row) : BLOCK_ROWS;
    return {row, column, (rows_left + ROWS_APART - 1) / ROWS_APART};
  }

  // Calls `visit(slot, place)` for each register that is present. A column is SPREAD stored values wide.
  template <int SPREAD = 1, typename Stored, typename Visit>
  static INLINE void each_place(Stored* data, long long length, Places at, Visit visit) {
    const long long step = SHORT_ROWS ? THREADS / WIDTH * length : WIDTH * SPREAD;
    Stored* place = data + at.row * length + at.column * SPREAD;
    EACH_SLOT {
      if (slot < at.count) visit(slot, place);
      place += step;
    }
  }

  template <bool WITH_PAIRS>
  static INLINE void load(Values& values, Value* shared, const RowsJob& job, unsigned block) {
    const int limit = (int)job.source_limit;
    EACH_SLOT values[slot] = {0, 0};
    if (job.layout == REAL_VALUES) {
      each_place((const Real*)job.source, job.source_length, places(block, limit, job.rows),
                 [&](int slot, const Real* place) { values[slot].re = *place; });
    } else if (WITH_PAIRS && job.layout == REAL_PAIRS) {
      each_place<2>((const Real*)job.source, job.source_length, places(block, (limit + 1) / 2, job.rows),
                    [&](int slot, const Real* place) { values[slot].re = *place; });
      each_place<2>((const Real*)job.source + 1, job.source_length, places(block, limit / 2, job.rows),
                    [&](int slot, const Real* place) { values[slot].im = *place; });
    } else {
      each_place((const Value*)job.source, job.source_length, places(block, limit < N ? limit : N, job.rows),
                 [&](int slot, const Value* place) { values[slot] = *place; });
    }
    if constexpr (SHORT_ROWS) {
      Base::template trade<1, THREADS, LINE_THREADS, true>(values, shared, threadIdx.x, Base::held_position());
    }
  }

  static INLINE void prepare_store(Values& values, Value* shared, const RowsJob& job) {
    Base::finish(values, (Real)job.scale, job.conjugate_target);
    if constexpr (SHORT_ROWS) {
      Base::template trade<1, LINE_THREADS, THREADS, false>(values, shared, Base::held_position(), threadIdx.x);
    }
  }

  static INLINE void store(const Values& values, const RowsJob& job, unsigned block) {
    const int limit = job.target_length < N ? (int)job.target_length : N;
    each_place((Value*)job.target, job.target_length, places(block, limit, job.rows),
               [&](int slot, Value* place) { *place = values[slot]; });
  }

  static INLINE void run(const RowsJob& job, Value* shared) {
    Values values;
    load<false>(values, shared, job, blockIdx.x);
    Base::conjugate_if(values, job.conjugate_source);
    Base::template transform<!SHORT_ROWS>(values, shared, (const Value*)job.twiddles);
    prepare_store(values, shared, job);
    store(values, job, blockIdx.x);
  }
};

#define ROWS_KERNEL(precision, N) FFT_KERNEL(rows, Rows, RowsJob, precision, N)
