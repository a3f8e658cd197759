// Moves lines of any dtype and axis into contiguous complex rows, and results back. Real transforms are finished here,
// so that only complex ones are needed in between.
#include "dtype.cuh"

constexpr int THREADS = 256;
constexpr int TILE = 32;

enum Mode {
  PLAIN,      // value j of the row is value j of the line
  PAIRS,      // value j of the row is values 2j and 2j + 1 of a real line
  MIRRORED,   // the row is a whole spectrum, and the line its first half
  FOLDED,     // the row is the spectrum of PAIRS, and the line that of the real values
  REAL_PART,  // the line is the real part of the row
};

struct TileJob {
  void* data;
  long long dtype, length, planar, inner;
  void* rows;
  long long row_length, first_line, line_count, per_line, mode;
  double scale;
};

// Where a line's first value lies, and the step to the next, in elements; in real ones where the line is planar.
struct Line {
  long long start, step;
};

INLINE Line locate(const TileJob& job, long long line_in_tile) {
  const unsigned long long line = job.first_line + line_in_tile;
  const long long outer = job.inner == 1 ? line : line / (unsigned long long)job.inner;
  const long long step = job.planar ? 2 * job.inner : job.inner;
  return {outer * job.length * step + ((long long)line - outer * job.inner), step};
}

template <typename Real>
struct Tiles {
  typedef Complex<Real> Value;

  static INLINE Value read(const TileJob& job, Line line, long long position) {
    Value value[1] = {{0, 0}};
    if (position >= job.length) return value[0];
    const long long index[1] = {line.start + position * line.step};
    if (job.planar) return {((const Real*)job.data)[index[0]], ((const Real*)job.data)[index[0] + job.inner]};
    load_values(job.data, (int)job.dtype, index, value);
    return value[0];
  }

  static INLINE void write(const TileJob& job, Line line, long long position, Value value) {
    const long long index = line.start + position * line.step;
    if (job.dtype >= COMPLEX64 && !job.planar) {
      ((Value*)job.data)[index] = value;
      return;
    }
    ((Real*)job.data)[index] = value.re;
    if (job.planar) ((Real*)job.data)[index + job.inner] = value.im;
  }

  static INLINE Value row_value(const TileJob& job, Line line, long long j) {
    const long long m = job.row_length;
    if (job.mode == PLAIN) return read(job, line, j);
    const long long near = job.mode == PAIRS ? 2 * j : job.mode == MIRRORED && 2 * j > m ? m - j : j;
    Value a = read(job, line, near);
    if (job.mode == MIRRORED) return {a.re, j == 0 || 2 * j == m ? 0 : near == j ? a.im : -a.im};
    Value b = conjugate(read(job, line, job.mode == PAIRS ? near + 1 : m - j));
    if (job.mode == PAIRS) return {a.re, b.re};
    if (j == 0) a.im = b.im = 0;
    return a + b + times_i(half_turns((Real)j, (Real)m) * (a - b));
  }

  static INLINE Value line_value(const TileJob& job, long long line_in_tile, long long k) {
    const long long m = job.row_length;
    const Value* row = (const Value*)job.rows + line_in_tile * m;
    const Real scale = (Real)job.scale;
    if (job.mode == PAIRS) return {((const Real*)row)[k] * scale, 0};
    if (job.mode != FOLDED) return row[k] * scale;
    const Value a = row[k == m ? 0 : k], b = conjugate(row[k == 0 ? 0 : m - k]);
    return (a + b - times_i(half_turns((Real)-k, (Real)m) * (a - b))) * (scale / 2);
  }

  // A thread for each value, neighbours along the line.
  template <bool GATHER>
  static INLINE void direct(const TileJob& job) {
    const unsigned long long index = (unsigned long long)blockIdx.x * THREADS + threadIdx.x;
    const long long line = index / (unsigned long long)job.per_line;
    const long long position = index - line * job.per_line;
    if (line >= job.line_count) return;
    if (GATHER) ((Value*)job.rows)[index] = row_value(job, locate(job, line), position);
    else write(job, locate(job, line), position, line_value(job, line, position));
  }

  // A block for each square of values, turned in shared memory so that both sides are touched in runs.
  template <bool GATHER>
  static INLINE void transposing(const TileJob& job, Value (&square)[TILE][TILE + 1]) {
    const unsigned squares_across = (unsigned)((job.line_count + TILE - 1) / TILE);
    const long long first_line = (long long)(blockIdx.x % squares_across) * TILE;
    const long long first_position = (long long)(blockIdx.x / squares_across) * TILE;
    const int lane = threadIdx.x % TILE;
    const auto inside = [&](int line, int position) {
      return first_line + line < job.line_count && first_position + position < job.per_line;
    };
    const auto along_lines = [&] {
      const Line line = locate(job, first_line + lane);
      for (int position = threadIdx.x / TILE; position < TILE; position += THREADS / TILE) {
        if (!inside(lane, position)) break;
        if (GATHER) square[position][lane] = row_value(job, line, first_position + position);
        else write(job, line, first_position + position, square[position][lane]);
      }
    };
    const auto along_rows = [&] {
      for (int line = threadIdx.x / TILE; line < TILE; line += THREADS / TILE) {
        if (!inside(line, lane)) break;
        const long long row = first_line + line, position = first_position + lane;
        if (GATHER) ((Value*)job.rows)[row * job.row_length + position] = square[lane][line];
        else square[lane][line] = line_value(job, row, position);
      }
    };
    if (GATHER) along_lines();
    else along_rows();
    __syncthreads();
    if (GATHER) along_rows();
    else along_lines();
  }
};

#define TILE_KERNELS(step, GATHER, precision, Real)                                                      \
  extern "C" __global__ void __launch_bounds__(THREADS) step##_##precision(TileJob job) {               \
    Tiles<Real>::direct<GATHER>(job);                                                                    \
  }                                                                                                      \
  extern "C" __global__ void __launch_bounds__(THREADS) step##_transposing_##precision(TileJob job) {   \
    __shared__ Complex<Real> square[TILE][TILE + 1];                                                     \
    Tiles<Real>::transposing<GATHER>(job, square);                                                       \
  }

TILE_KERNELS(gather, true, single, float)
TILE_KERNELS(scatter, false, single, float)
TILE_KERNELS(gather, true, double, double)
TILE_KERNELS(scatter, false, double, double)
