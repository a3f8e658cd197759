// A power-of-two FFT on the chip. Each thread keeps RADIX values of a line in registers: those at its own position plus
// multiples of N / RADIX. Stockham stages of that radix (the last may be smaller) trade them through shared memory, and
// the last stage leaves every result in the register that held the input of the same position.
#pragma once
#include "complex.cuh"

#define EACH_SLOT _Pragma("unroll") for (int slot = 0; slot < RADIX; slot++)

// Multiplies by exp(-2 pi i steps / 32), for steps below 16 that are known when compiling. The product by the cosine comes
// last, so that it fuses with the sums that follow.
template <typename Real>
INLINE Complex<Real> rotate(Complex<Real> a, int steps) {
  constexpr double COSINES[] = {1, 0.98078528040323044913, 0.92387953251128675613, 0.83146961230254523708, 0.70710678118654752440};
  constexpr double TANGENTS[] = {0, 0.19891236737965800691, 0.41421356237309504880, 0.66817863791929891999, 1};
  const int quarters = (steps + 3) / 8, rest = steps - 8 * quarters;
  if (quarters > 0) a = quarters == 1 ? Complex<Real>{a.im, -a.re} : Complex<Real>{-a.re, -a.im};
  if (rest == 0) return a;
  const Real tangent = (Real)(rest < 0 ? -TANGENTS[-rest] : TANGENTS[rest]);
  return Complex<Real>{a.re + a.im * tangent, a.im - a.re * tangent} * (Real)COSINES[rest < 0 ? -rest : rest];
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
      const Complex<Real> turned = rotate(odd[i], i * (32 / LENGTH));
      values[i] = even[i] + turned;
      values[i + HALF] = even[i] - turned;
    }
  }
}

struct Nothing {
  INLINE void operator()() const {}
};

// A block works on BLOCK_VALUES / N lines. Neighbouring threads take the same position in LANES different lines.
template <int N, typename Real, int BLOCK_VALUES, int LANES, int THREAD_VALUES = 16>
struct Stages {
  static constexpr int RADIX = THREAD_VALUES;
  typedef Complex<Real> Value;
  typedef Value Values[RADIX];

  static constexpr int LINE_THREADS = N / RADIX;
  static constexpr int THREADS = BLOCK_VALUES / RADIX;
  // That many blocks leave a thread twice the registers that its values take.
  static constexpr int RESIDENT_BLOCKS = 65536 / RADIX / sizeof(Real) / THREADS;
  static constexpr int PADDED_VALUES = BLOCK_VALUES + BLOCK_VALUES / RADIX;
  // Where whole values would not fit an ordinary card's 48 KiB, the two parts take turns.
  static constexpr bool BY_PARTS = PADDED_VALUES * sizeof(Value) > 48 * 1024;
  static constexpr int SLOT_BYTES = BY_PARTS ? sizeof(Real) : sizeof(Value);
  static constexpr int SHARED_VALUES = PADDED_VALUES * SLOT_BYTES / sizeof(Value);

  // Positions count values from the start of the first line of a lane.
  static INLINE unsigned line_start() { return threadIdx.x / LANES / LINE_THREADS * N; }
  static INLINE unsigned line_thread() { return threadIdx.x / LANES % LINE_THREADS; }
  static INLINE unsigned held_position() { return line_start() + line_thread(); }

  // Gaps that spread runs of SPAN values, written RADIX * SPAN apart, over all banks.
  template <int SPAN>
  static INLINE unsigned padded(unsigned position) {
    constexpr int BANKS = 128 / SLOT_BYTES / LANES;
    constexpr int PERIOD = RADIX * SPAN > BANKS ? RADIX * SPAN : BANKS;
    return (SPAN < BANKS ? position + position / PERIOD * SPAN : position) * LANES;
  }

  // Puts register i at position from + i * FROM_STEP, then fills it from position to + i * TO_STEP.
  template <int SPAN, int FROM_STEP, int TO_STEP, bool FIRST>
  static INLINE void trade(Values& values, Value* shared, unsigned from, unsigned to) {
    // No sum here carries into the next gap, so its terms can be padded apart and one of them is a constant.
    const auto pass = [&](auto* slots, bool first, auto part) {
      slots += threadIdx.x % LANES;
      if (!first) __syncthreads();
      EACH_SLOT (slots + padded<SPAN>(from))[padded<SPAN>(slot * FROM_STEP)] = *part(slot);
      __syncthreads();
      EACH_SLOT *part(slot) = (slots + padded<SPAN>(to))[padded<SPAN>(slot * TO_STEP)];
    };
    if constexpr (BY_PARTS) {
      pass((Real*)shared, FIRST, [&](int slot) { return &values[slot].re; });
      pass((Real*)shared, false, [&](int slot) { return &values[slot].im; });
    } else {
      pass(shared, FIRST, [&](int slot) { return &values[slot]; });
    }
  }

  // Joins transforms of length SPAN into longer ones until they have length N. FIRST: shared memory is still unused.
  // `traded` is called after the first trade, if there is one.
  template <bool FIRST, int SPAN = 1, typename Callback = Nothing>
  static INLINE void transform(Values& values, Value* shared, const Value* twiddles, Callback traded = {}) {
    constexpr int LEGS = N / SPAN < RADIX ? N / SPAN : RADIX;
    constexpr int BUTTERFLIES = RADIX / LEGS;
#pragma unroll
    for (int butterfly = 0; butterfly < BUTTERFLIES; butterfly++) {
      const Value* factors = twiddles + line_thread() % SPAN + butterfly * LINE_THREADS;
      Value legs[LEGS];
#pragma unroll
      for (int leg = 0; leg < LEGS; leg++) {
        legs[leg] = values[butterfly + leg * BUTTERFLIES];
        if (SPAN > 1 && leg > 0) legs[leg] = legs[leg] * factors[leg * SPAN - RADIX];
      }
      register_fft(legs);
#pragma unroll
      for (int leg = 0; leg < LEGS; leg++) values[butterfly + leg * BUTTERFLIES] = legs[leg];
    }
    if constexpr (SPAN * LEGS < N) {
      const unsigned start = line_start() + line_thread() / SPAN * (SPAN * RADIX) + line_thread() % SPAN;
      trade<SPAN, SPAN, LINE_THREADS, FIRST>(values, shared, start, held_position());
      traded();
      transform<false, SPAN * RADIX>(values, shared, twiddles);
    }
  }

  // The inverse is the forward transform between two conjugations.
  static INLINE void conjugate_if(Values& values, bool wanted) {
    const Real sign = wanted ? -1 : 1;
    EACH_SLOT values[slot].im *= sign;
  }

  static INLINE void finish(Values& values, Real scale, bool conjugated) {
    const Real imaginary_scale = conjugated ? -scale : scale;
    EACH_SLOT values[slot] = {values[slot].re * scale, values[slot].im * imaginary_scale};
  }
};

typedef float single_precision;
typedef double double_precision;

#define FFT_KERNEL(name, Family, Job, precision, N)                                                             \
  typedef Family<N, precision##_precision> name##_kernel;                                                       \
  extern "C" __global__ void __launch_bounds__(name##_kernel::THREADS, name##_kernel::RESIDENT_BLOCKS)          \
      name##_##precision##_##N(Job job) {                                                                       \
    __shared__ Complex<precision##_precision> shared[name##_kernel::SHARED_VALUES];                             \
    name##_kernel::run(job, shared);                                                                            \
  }
