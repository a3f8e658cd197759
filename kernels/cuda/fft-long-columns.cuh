// Columns of length 64 * SECOND, too long for the chip, in one launch and one pass over memory. Piece by piece, opening
// blocks write a ring that stays in the card's cache, and closing blocks follow a few pieces behind them.
#pragma once
#include "fft-stages.cuh"
#include "signals.cuh"

struct LongColumnsJob {
  Complex<float>* target;
  const Complex<float>* source;
  long long inner, pieces_across, pieces;
  Complex<float>* ring;
  long long lag, ring_pieces;
  // A counter of started blocks; then, for each piece, the opening and the closing blocks that are done with the ring.
  unsigned* progress;
  const Complex<float>*opening_twiddles, *closing_twiddles;
  long long inverse;
  double scale;
};

template <int N, typename Real>
struct LongColumns {
  typedef Complex<Real> Value;

  static constexpr int FIRST = 64, SECOND = N / FIRST;
  static constexpr int BLOCK_VALUES = 4096, PIECE_LANES = 32, PIECE_BLOCKS = N * PIECE_LANES / BLOCK_VALUES;
  typedef Stages<FIRST, Real, BLOCK_VALUES, BLOCK_VALUES / FIRST> Opening;
  typedef Stages<SECOND, Real, BLOCK_VALUES, BLOCK_VALUES / SECOND> Closing;
  static constexpr int THREADS = Opening::THREADS, RESIDENT_BLOCKS = Opening::RESIDENT_BLOCKS;
  static constexpr int RADIX = Opening::RADIX;
  static_assert(SECOND > RADIX, "the closing transform must have a trade");
  // After the room for trades come the block's factors, since each fence empties the cache that would hold them.
  static constexpr int TURNS = BLOCK_VALUES / PIECE_LANES, TWIDDLES = (FIRST > SECOND ? FIRST : SECOND) - RADIX;
  static constexpr int SHARED_VALUES = Opening::SHARED_VALUES + TURNS + TWIDDLES;

  // The arrays stream past once, and should not push the ring out of the card's cache. Each value of the ring is read
  // once, so this multiprocessor's own cache has no use for it.
  static INLINE Value as_value(float2 pair) { return {pair.x, pair.y}; }
  static INLINE Value read_once(const Value* place) { return as_value(__ldcs((const float2*)place)); }
  static INLINE Value read_shared(const Value* place) { return as_value(__ldcg((const float2*)place)); }
  static INLINE void write_once(Value* place, Value value) { __stcs((float2*)place, make_float2(value.re, value.im)); }

  // Blocks only wait for blocks that started before them, so waiting cannot deadlock.
  static INLINE void wait_for(const unsigned* counter) {
    if (threadIdx.x == 0) signal_acquire(counter, PIECE_BLOCKS);
  }

  static INLINE void count_in(unsigned* counter) {
    if (threadIdx.x == 0) signal_release(counter);
  }

  static INLINE void run(const LongColumnsJob& job, Value* shared) {
    __shared__ unsigned ticket;
    if (threadIdx.x == 0) ticket = atomicAdd(job.progress, 1u);
    __syncthreads();
    const unsigned round = ticket / (2 * PIECE_BLOCKS), block = ticket % PIECE_BLOCKS;
    const bool closes = ticket / PIECE_BLOCKS % 2;
    const unsigned piece = closes ? round - (unsigned)job.lag : round;
    if (piece >= job.pieces) return;

    const int lanes = BLOCK_VALUES / (closes ? SECOND : FIRST);
    const unsigned line = block * lanes + threadIdx.x % lanes, middle = line / PIECE_LANES, lane = line % PIECE_LANES;
    const unsigned position = threadIdx.x / lanes;
    const long long column = (long long)(piece % (unsigned)job.pieces_across) * PIECE_LANES + lane;
    const long long start = (long long)(piece / (unsigned)job.pieces_across) * N * job.inner + column + middle * job.inner;
    const bool present = column < job.inner;
    Value* tile = job.ring + piece % (unsigned)job.ring_pieces * (N * PIECE_LANES) + lane;
    unsigned *opened = job.progress + 1 + 2 * piece, *closed = opened + 1;
    // Slots are N / 16 rows apart in both steps.
    const long long step = N / RADIX * job.inner;

    Value *turns = shared + Opening::SHARED_VALUES, *twiddles = turns + TURNS;
    Value values[RADIX] = {};
    if (closes) {
      if (threadIdx.x < SECOND - RADIX) twiddles[threadIdx.x] = job.closing_twiddles[threadIdx.x];
      wait_for(opened);
      __syncthreads();
      const Value* from = tile + (position * FIRST + middle) * PIECE_LANES;
      EACH_SLOT values[slot] = read_shared(from + slot * (N / RADIX * PIECE_LANES));
      // The trade's barrier follows the reads of the ring, and a fence there has no stores to wait for.
      Closing::template transform<true>(values, shared, twiddles, [&] { count_in(closed); });
      Closing::finish(values, (Real)job.scale, job.inverse);
      Value* to = job.target + start + position * FIRST * job.inner;
      if (present) EACH_SLOT write_once(to + slot * step, values[slot]);
    } else {
      const Value* from = job.source + start + position * SECOND * job.inner;
      if (present) EACH_SLOT values[slot] = read_once(from + slot * step);
      if (threadIdx.x < FIRST - RADIX) twiddles[threadIdx.x] = job.opening_twiddles[threadIdx.x];
      // Value k of a line is turned by exp(-2 pi i k middle / N).
      const unsigned first_middle = block * (TURNS / FIRST), steps = threadIdx.x % FIRST * (first_middle + threadIdx.x / FIRST);
      if (threadIdx.x < TURNS) turns[threadIdx.x] = half_turns(-(Real)steps, (Real)(N / 2));
      // The transform has a barrier before the ring is written.
      if (piece >= job.ring_pieces) wait_for(closed - 2 * job.ring_pieces);
      Opening::conjugate_if(values, job.inverse);
      Opening::template transform<true>(values, shared, twiddles);
      const Value* factors = turns + (middle - first_middle) * FIRST + position;
      EACH_SLOT values[slot] = values[slot] * factors[slot * Opening::LINE_THREADS];
      Value* to = tile + (middle * FIRST + position) * PIECE_LANES;
      EACH_SLOT to[slot * (Opening::LINE_THREADS * PIECE_LANES)] = values[slot];
      __syncthreads();
      count_in(opened);
    }
  }
};

#define LONG_COLUMNS_KERNEL(precision, N) FFT_KERNEL(long_columns, LongColumns, LongColumnsJob, precision, N)
