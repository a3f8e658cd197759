// Transforms of lines with any stride, several side by side so that memory is touched in runs. With a turn applied to
// its results, one of these is also a pass of a longer transform (src/backend/cuda/fft/columns.ts).
#pragma once
#include "fft-stages.cuh"

// In values. A line is numbered by (outer, middle, lane), where lanes are neighbours in memory.
struct Strides {
  long long outer, middle, position;
};

struct ColumnsJob {
  void* target;
  Strides to;
  const void* source;
  Strides from;
  // Position j of a line counts as zero from j * middles + middle = source_limit on.
  long long source_is_real, source_limit;
  long long lines, middles, lanes;
  // Result k is turned by exp(-2 pi i k middle / (N middles)).
  long long turns;
  const void* twiddles;
  long long inverse;
  double scale;
};

// As many lines as two blocks can hold in a multiprocessor's registers, where that makes the runs in memory longer.
template <int N, typename Real>
constexpr int COLUMN_BLOCK_VALUES = sizeof(Real) == 8 ? (N <= 128 ? 2048 : 4096) : N <= 64 ? 2048 : N <= 512 ? 4096 : 8192;

template <int N, typename Real>
struct Columns : Stages<N, Real, COLUMN_BLOCK_VALUES<N, Real>, COLUMN_BLOCK_VALUES<N, Real> / N> {
  static constexpr int LANES = COLUMN_BLOCK_VALUES<N, Real> / N;
  typedef Stages<N, Real, LANES * N, LANES> Base;
  typedef typename Base::Value Value;
  typedef typename Base::Values Values;
  using Base::LINE_THREADS;

  // Each turn is a product of two exact ones, which needs 7 sines for the 16 values.
  static INLINE void turn(Values& values, long long middle, long long middles) {
    const auto turn_of = [&](int position) { return half_turns((Real)(-position * middle), (Real)(N / 2 * middles)); };
#pragma unroll
    for (int low = 0; low < 4; low++) {
      const Value factor = turn_of(Base::line_thread() + low * LINE_THREADS);
#pragma unroll
      for (int high = 0; high < 4; high++) values[4 * high + low] = values[4 * high + low] * factor;
    }
#pragma unroll
    for (int high = 1; high < 4; high++) {
      const Value factor = turn_of(4 * high * LINE_THREADS);
#pragma unroll
      for (int low = 0; low < 4; low++) values[4 * high + low] = values[4 * high + low] * factor;
    }
  }

  template <typename Stored, typename Visit>
  static INLINE void each_place(Stored* place, long long step, int count, Visit visit) {
    EACH_SLOT {
      if (slot < count) visit(slot, place);
      place += step;
    }
  }

  static INLINE void run(const ColumnsJob& job, Value* shared) {
    const unsigned long long line = (unsigned long long)blockIdx.x * LANES + threadIdx.x % LANES;
    const unsigned long long above = line / (unsigned long long)job.lanes;
    const long long outer = above / (unsigned long long)job.middles;
    const long long middle = above - outer * job.middles, lane = line - above * job.lanes;
    const auto start = [&](const Strides& strides) {
      return outer * strides.outer + middle * strides.middle + lane + Base::line_thread() * strides.position;
    };
    const bool present = (long long)line < job.lines;
    int count = present ? RADIX : 0;
    if (present && job.source_limit < N * job.middles) {
      const long long positions = (job.source_limit - middle + job.middles - 1) / job.middles;
      count = ((int)positions - (int)Base::line_thread() + LINE_THREADS - 1) / LINE_THREADS;
    }

    Values values;
    EACH_SLOT values[slot] = {0, 0};
    const long long step = LINE_THREADS * job.from.position;
    if (job.source_is_real) {
      each_place((const Real*)job.source + start(job.from), step, count, [&](int slot, const Real* place) { values[slot].re = *place; });
    } else {
      each_place((const Value*)job.source + start(job.from), step, count, [&](int slot, const Value* place) { values[slot] = *place; });
    }
    Base::conjugate_if(values, job.inverse);
    Base::template transform<true>(values, shared, (const Value*)job.twiddles);
    if (job.turns) turn(values, middle, job.middles);
    Base::finish(values, (Real)job.scale, job.inverse);
    if (!present) return;
    each_place((Value*)job.target + start(job.to), LINE_THREADS * job.to.position, RADIX,
               [&](int slot, Value* place) { *place = values[slot]; });
  }
};

#define COLUMNS_KERNEL(precision, N) FFT_KERNEL(columns, Columns, ColumnsJob, precision, N)
