// Transforms of lines with any stride, several side by side so that memory is touched in runs. With a turn applied to
// its results, one of these is also a pass of a longer transform (src/backend/cuda/fft/columns.ts).
#pragma once
#include "fft-stages.cuh"

// In values. A line is numbered by (outer, middle, lane), where lanes are neighbours in memory.
struct Strides {
  long long outer, middle, position;
};

enum Role {
  WHOLE,
  OPENING,  // turns its results; multiplies its input by the chirp, if there is one
  CLOSING,  // the mirror of OPENING: turns its input, and multiplies its conjugated results by the chirp
};

struct ColumnsJob {
  void* target;
  Strides to;
  const void* source;
  Strides from;
  long long source_is_real;
  // Position j of a line has the index j * middles + middle. From a limit on, it is zero or is not stored.
  long long source_limit, target_limit;
  long long lines, middles, lanes, role;
  const void *chirp, *twiddles;
  long long conjugate_source, conjugate_target;
  double scale;
};

// Turns value k of a line by exp(-2 pi i k middle / (N middles)). Two exact turns make each: 7 sines for 16 values.
template <typename Line, typename Real>
INLINE void turn(Complex<Real> (&values)[16], long long middle, long long middles) {
  constexpr int STEP = Line::LINE_THREADS;
  const Real half_turn = (Real)(8 * STEP * middles), back = -(Real)middle;
#pragma unroll
  for (int low = 0; low < 4; low++) {
    const Complex<Real> factor = half_turns(back * (Line::line_thread() + low * STEP), half_turn);
#pragma unroll
    for (int high = 0; high < 4; high++) values[4 * high + low] = values[4 * high + low] * factor;
  }
#pragma unroll
  for (int high = 1; high < 4; high++) {
    const Complex<Real> factor = half_turns(back * (4 * high * STEP), half_turn);
#pragma unroll
    for (int low = 0; low < 4; low++) values[4 * high + low] = values[4 * high + low] * factor;
  }
}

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
  using Base::RADIX;

  template <typename Stored, typename Visit>
  static INLINE void each_place(Stored* place, long long step, int count, Visit visit) {
    EACH_SLOT {
      if (slot < count) visit(slot, place);
      place += step;
    }
  }

  // The plain transform is compiled apart from the others, whose further values would not fit its registers.
  static INLINE void run(const ColumnsJob& job, Value* shared) {
    if (job.role == WHOLE) run_as<true>(job, shared);
    else run_as<false>(job, shared);
  }

  template <bool PLAIN>
  static INLINE void run_as(const ColumnsJob& job, Value* shared) {
    const int role = PLAIN ? WHOLE : (int)job.role;
    const unsigned long long line = (unsigned long long)blockIdx.x * LANES + threadIdx.x % LANES;
    const unsigned long long above = line / (unsigned long long)job.lanes;
    const long long outer = above / (unsigned long long)job.middles;
    const long long middle = above - outer * job.middles, lane = line - above * job.lanes;
    const auto start = [&](const Strides& strides) {
      return outer * strides.outer + middle * strides.middle + lane + Base::line_thread() * strides.position;
    };
    const long long first_index = Base::line_thread() * job.middles + middle, index_step = LINE_THREADS * job.middles;
    const auto slots_below = [&](long long limit) {
      if ((long long)line >= job.lines || first_index >= limit) return 0;
      return limit >= N * job.middles ? RADIX : (int)((unsigned long long)(limit - first_index - 1) / index_step) + 1;
    };
    const int count = slots_below(job.source_limit), stored = slots_below(job.target_limit);

    Values values;
    EACH_SLOT values[slot] = {0, 0};
    const long long step = LINE_THREADS * job.from.position;
    if (job.source_is_real) {
      each_place((const Real*)job.source + start(job.from), step, count, [&](int slot, const Real* place) { values[slot].re = *place; });
    } else {
      each_place((const Value*)job.source + start(job.from), step, count, [&](int slot, const Value* place) { values[slot] = *place; });
    }
    const auto times_chirp = [&](int slots) {
      each_place((const Value*)job.chirp + first_index, index_step, slots, [&](int slot, const Value* place) { values[slot] = values[slot] * *place; });
    };
    Base::conjugate_if(values, job.conjugate_source);
    if (role == OPENING && job.chirp) times_chirp(count);
    if (role == CLOSING) turn<Base>(values, middle, job.middles);
    Base::template transform<true>(values, shared, (const Value*)job.twiddles);
    if (role == OPENING) turn<Base>(values, middle, job.middles);
    if (role == CLOSING) {
      Base::conjugate_if(values, true);
      times_chirp(stored);
    }
    Base::finish(values, (Real)job.scale, job.conjugate_target);
    each_place((Value*)job.target + start(job.to), LINE_THREADS * job.to.position, stored,
               [&](int slot, Value* place) { *place = values[slot]; });
  }
};

#define COLUMNS_KERNEL(precision, N) FFT_KERNEL(columns, Columns, ColumnsJob, precision, N)
