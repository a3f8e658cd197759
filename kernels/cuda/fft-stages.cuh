// A power-of-two FFT on the chip. Each thread keeps 16 values of a line in registers: those at its own position plus
// multiples of N / 16. Stockham stages of radix 16 (the last may be smaller) trade them through shared memory, and the
// last stage leaves every result in the register that held the input of the same position.
#pragma once
#include "complex.cuh"

#define EACH_SLOT _Pragma("unroll") for (int slot = 0; slot < RADIX; slot++)

constexpr int RADIX = 16;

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

struct Nothing {
  INLINE void operator()() const {}
};

// A block works on BLOCK_VALUES / N lines. Neighbouring threads take the same position in LANES different lines.
template <int N, typename Real, int BLOCK_VALUES, int LANES>
struct Stages {
  typedef Complex<Real> Value;
  typedef Value Values[RADIX];

  static constexpr int LINE_THREADS = N / RADIX;
  static constexpr int THREADS = BLOCK_VALUES / RADIX;
  // That many blocks leave a thread 64 registers in single precision and 128 in double.
  static constexpr int RESIDENT_BLOCKS = 4096 / sizeof(Real) / THREADS;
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
