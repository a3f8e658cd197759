// One or two transforms of each row with products by tables before, between and after them, all in one pass over
// memory. Real transforms, filters and Bluestein's method are such chains (src/backend/cuda/fft/one-pass.ts).
#pragma once
#include "fft-rows.cuh"
#include "signals.cuh"

enum LinkKind {
  KEEP,
  MULTIPLY,  // value k times entry k of the table's row; rows take turns among `table_rows`, a power of two
  MIX,       // value k times entry 2k, plus the conjugate of value N - k times entry 2k + 1
};

struct ChainLink {
  long long conjugate_first, kind;
  const void* table;
};

struct ChainJob {
  long long transforms, table_rows;
  long long prefetch_distance;  // in blocks, and negative where they start from the tail
  ChainLink links[3];
  // For rows that change size in their own memory, else null: a counter of started blocks, then a flag for each block.
  unsigned* progress;
  long long source_row_bytes, target_row_bytes;
  RowsJob rows;
};

INLINE void prefetch_line(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

template <int N, typename Real>
struct Chain : Rows<N, Real> {
  typedef Rows<N, Real> Io;
  typedef typename Io::Base Base;
  typedef typename Base::Value Value;
  typedef typename Base::Values Values;
  using Base::LINE_THREADS;
  using Base::RADIX;
  using Io::BLOCK_ROWS;
  // A chain keeps a few more values in registers than a single transform, and at radix 16 has none to spare.
  static constexpr int RESIDENT_BLOCKS = RADIX == 32 ? Base::RESIDENT_BLOCKS : Base::RESIDENT_BLOCKS * 7 / 8;
  static_assert(!Base::BY_PARTS, "a mix needs whole values in shared memory");

  struct alignas(16) Weights {
    Value own, partner;
  };

  // Written out, so that each part is one chain of fused multiply-adds.
  static INLINE void weigh(Values& values, int slot, Value partner, const Weights* table) {
    const Weights weights = (table + Base::line_thread())[slot * LINE_THREADS];
    const Value a = values[slot], u = weights.own, b = partner, v = weights.partner;
    values[slot] = {a.re * u.re - a.im * u.im + b.re * v.re + b.im * v.im, a.re * u.im + a.im * u.re + b.re * v.im - b.im * v.re};
  }

  // The partners of a thread's values are all in one other thread, in the opposite order. The first thread has its own.
  static INLINE void mix_in_warp(Values& values, const Weights* table, Value edge) {
    const auto partner = [](Value mirrored, Value of_first_thread) {
      const auto fetch = [](Real part) { return __shfl_sync(~0u, part, LINE_THREADS - Base::line_thread(), LINE_THREADS); };
      const Value fetched = {fetch(mirrored.re), fetch(mirrored.im)};
      return Base::line_thread() == 0 ? of_first_thread : fetched;
    };
#pragma unroll
    for (int low = 0; low < RADIX / 2; low++) {
      const int high = RADIX - 1 - low;
      const Value of_low = partner(values[high], edge), of_high = partner(values[low], values[low + 1]);
      edge = values[high];
      weigh(values, low, of_low, table);
      weigh(values, high, of_high, table);
    }
  }

  // Value 0 has no partner in the row, and takes `edge`.
  static INLINE void mix(Values& values, Value* shared, const Weights* table, Value edge) {
    if constexpr (LINE_THREADS <= 32) {
      mix_in_warp(values, table, edge);
    } else {
      const Value* mirrored = shared + Base::line_start() + N - Base::line_thread();
      __syncthreads();
      EACH_SLOT (shared + Base::held_position())[slot * LINE_THREADS] = values[slot];
      __syncthreads();
      EACH_SLOT weigh(values, slot, slot == 0 && Base::line_thread() == 0 ? edge : mirrored[-slot * LINE_THREADS], table);
    }
  }

  // A chain computes for so long that memory would idle, so each block calls the input of a later one into the cache.
  static INLINE void prefetch(const ChainJob& job, unsigned block) {
    constexpr int CACHE_LINE = 128;
    const unsigned later = block + (unsigned)job.prefetch_distance;
    if (later >= gridDim.x - 1) return;
    const bool real = job.rows.layout == REAL_VALUES || job.rows.layout == REAL_PAIRS;
    const long long bytes = BLOCK_ROWS * job.rows.source_length * (real ? sizeof(Real) : sizeof(Value));
#pragma unroll
    for (int start = 0; start < Io::BLOCK_VALUES * (int)sizeof(Value); start += Io::THREADS * CACHE_LINE) {
      const int offset = start + threadIdx.x * CACHE_LINE;
      if (offset < bytes) prefetch_line((const char*)job.rows.source + later * bytes + offset);
    }
  }

  // Blocks take rows in the order in which they start: from the tail if rows grow. So a block only ever writes over
  // the input of blocks that are already running, and waiting for those cannot deadlock.
  static INLINE unsigned claim_block(const ChainJob& job) {
    __shared__ unsigned ticket;
    if (!job.progress) return blockIdx.x;
    if (threadIdx.x == 0) ticket = atomicAdd(job.progress, 1u);
    __syncthreads();
    return job.target_row_bytes > job.source_row_bytes ? gridDim.x - 1 - ticket : ticket;
  }

  // Call it once a barrier has passed since every thread of the block used its input.
  static INLINE void announce_read(const ChainJob& job, unsigned block) {
    if (job.progress && threadIdx.x == 0) signal_release(job.progress + 1 + block);
  }

  // Rows change size by less than half, so the output of a block lands on the input of three at most.
  static INLINE void wait_until_free(const ChainJob& job, unsigned block) {
    if (!job.progress) return;
    if (threadIdx.x < 3) {
      const long long other = block * job.target_row_bytes / job.source_row_bytes + threadIdx.x;
      const bool overlaps = other < gridDim.x && other * job.source_row_bytes < (block + 1) * job.target_row_bytes;
      if (overlaps && other != block) signal_acquire(job.progress + 1 + other, 1);
    }
    __syncthreads();
  }

  static INLINE void run(const ChainJob& job, Value* shared) {
    const unsigned block = claim_block(job);
    const long long row = (long long)block * BLOCK_ROWS + threadIdx.x / LINE_THREADS;
    const bool holds_edges = Base::line_thread() == 0 && row < job.rows.rows;
    const bool from_spectrum = job.rows.layout == HALF_SPECTRUM;

    // Bin N of a real signal, which is real. It is read for the way back, and worked out on the way there.
    Real last_bin = 0;
    if (from_spectrum && holds_edges && job.rows.source_limit > N) {
      last_bin = ((const Value*)job.rows.source)[row * job.rows.source_length + N].re;
    }
    Values values;
    Io::template load<true>(values, shared, job.rows, block);
    prefetch(job, block);
    if (from_spectrum && holds_edges) values[0].im = 0;

#pragma unroll 1
    for (int index = 0;; index++) {
      const ChainLink link = job.links[index];
      if (link.conjugate_first) EACH_SLOT values[slot].im = -values[slot].im;
      if (link.kind == MULTIPLY) {
        const Value* factors = (const Value*)link.table + (row & (job.table_rows - 1)) * N + Base::line_thread();
        EACH_SLOT values[slot] = values[slot] * factors[slot * LINE_THREADS];
      } else if (link.kind == MIX) {
        const Value edge = from_spectrum ? Value{last_bin, 0} : values[0];
        last_bin = values[0].re - values[0].im;
        mix(values, shared, (const Weights*)link.table, edge);
      }
      if (index == job.transforms) break;
      Base::template transform<false>(values, shared, (const Value*)job.rows.twiddles, [&] { announce_read(job, block); });
    }

    Io::prepare_store(values, shared, job.rows);
    if (N == RADIX) announce_read(job, block);
    wait_until_free(job, block);
    Io::store(values, job.rows, block);
    if (holds_edges && job.rows.target_length > N) {
      ((Value*)job.rows.target)[row * job.rows.target_length + N] = {last_bin * (Real)job.rows.scale, 0};
    }
  }
};

#define CHAIN_KERNEL(precision, N) FFT_KERNEL(chain, Chain, ChainJob, precision, N)
