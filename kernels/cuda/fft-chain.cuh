// One or two transforms of each row with products by tables before, between and after them, all in one pass over
// memory. Real transforms, filters and Bluestein's method are such chains (src/backend/cuda/fft/one-pass.ts).
#pragma once
#include "fft-rows.cuh"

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
  ChainLink links[3];
  // For rows that change size in their own memory, else null: a counter of started blocks, then a flag for each block.
  unsigned* progress;
  long long source_row_bytes, target_row_bytes;
  RowsJob rows;
};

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

  // Value 0 has no partner in the row, and takes `edge`.
  static INLINE void mix(Values& values, Value* shared, const Weights* table, Value edge) {
    const auto place = [&](unsigned start, int offset) {
      return Io::SHORT_ROWS ? shared + Base::template padded<1>(start + offset) : shared + start + offset;
    };
    const unsigned mirrored = Base::line_start() + N - Base::line_thread();
    __syncthreads();
    EACH_SLOT *place(Base::held_position(), slot * LINE_THREADS) = values[slot];
    __syncthreads();
    EACH_SLOT {
      const Value a = values[slot], b = slot == 0 && Base::line_thread() == 0 ? edge : *place(mirrored, -slot * LINE_THREADS);
      const Weights weights = (table + Base::line_thread())[slot * LINE_THREADS];
      const Value own = weights.own, partner = weights.partner;
      // Written out, so that each part is one chain of fused multiply-adds.
      values[slot] = {a.re * own.re - a.im * own.im + b.re * partner.re + b.im * partner.im,
                      a.re * own.im + a.im * own.re + b.re * partner.im - b.im * partner.re};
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
    if (job.progress && threadIdx.x == 0) ((volatile unsigned*)job.progress)[1 + block] = 1;
  }

  // Rows change size by less than half, so the output of a block lands on the input of three at most.
  static INLINE void wait_until_free(const ChainJob& job, unsigned block) {
    if (!job.progress) return;
    if (threadIdx.x < 3) {
      const long long other = block * job.target_row_bytes / job.source_row_bytes + threadIdx.x;
      const bool overlaps = other < gridDim.x && other * job.source_row_bytes < (block + 1) * job.target_row_bytes;
      while (overlaps && other != block && !((volatile unsigned*)job.progress)[1 + other]) {
      }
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
