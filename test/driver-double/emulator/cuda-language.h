// CUDA C's keywords, vector types and thread operations for the host's compiler. It is included before a kernel file.
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "cuda-arithmetic.h"

namespace emulator {
extern "C" {
#include "runtime.h"
}
} // namespace emulator
using emulator::threadIdx, emulator::blockIdx, emulator::blockDim, emulator::gridDim;
using emulator::emulator_barrier, emulator::emulator_lane, emulator::emulator_meet;

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// Blocks run one at a time, so one copy serves. Thread-local data is a segment of its own, which can be given junk.
#define __shared__ thread_local
// Other fibers write through their own copies of a pointer while this one waits.
#define __restrict__
#define __CUDA_ARCH__ 600

#define VECTORS(name, T)                                                            \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                \
  struct name##3 { T x, y, z; };                                                    \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };     \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                        \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTORS(char, signed char)
VECTORS(uchar, unsigned char)
VECTORS(short, short)
VECTORS(ushort, unsigned short)
VECTORS(int, int)
VECTORS(uint, unsigned)
VECTORS(longlong, long long)
VECTORS(ulonglong, unsigned long long)
VECTORS(float, float)
VECTORS(double, double)
#undef VECTORS

constexpr int warpSize = emulator::WARP_LANES;

namespace emulator {
/** Keeps an argument from taking part in deduction, so that it converts as it does for CUDA's overloads. */
template <class T> struct same { using type = T; };
template <class T> using Same = typename same<T>::type;

template <class T> meeting meet(unsigned mask, T value) {
  static_assert(sizeof value <= sizeof(uint64_t), "a warp exchanges at most 8 bytes");
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return emulator_meet(mask, bits);
}

/** A lane that is absent gives junk. */
template <class T> __attribute__((no_sanitize_address)) T shuffle(unsigned mask, T value, unsigned source) {
  meeting met = meet(mask, value);
  uint64_t bits = met.lanes >> source & 1 ? met.values[source] : 0x7ff5a5c37ff5a5c3;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

/** The lanes that brought the same value as this one, or a value other than zero. */
template <class T> __attribute__((no_sanitize_address)) unsigned lanes_with(unsigned mask, T value, bool same) {
  meeting met = meet(mask, value);
  unsigned found = 0;
  for (unsigned lane = 0; lane < WARP_LANES; lane++) {
    found |= unsigned(same ? met.values[lane] == met.values[emulator_lane] : met.values[lane] != 0) << lane;
  }
  return found & met.lanes;
}

template <class P> constexpr int parameter_bytes(void (*)(P)) { return sizeof(P); }

template <class P> __attribute__((no_sanitize_address)) void call(void (*entry)(P), const void *parameter) {
  entry(*static_cast<const P *>(parameter));
}
} // namespace emulator

#define EMULATE(entry)                                                                                  \
  extern "C" __attribute__((visibility("default"))) const emulator::kernel emulated_##entry = {         \
      emulator::parameter_bytes(entry),                                                                 \
      [](auto *run_) { emulator_run(run_, [](const void *p_) { emulator::call(entry, p_); }); }};

inline void __syncthreads() { emulator_barrier(false); }
inline int __syncthreads_count(int vote) { return emulator_barrier(vote); }
inline int __syncthreads_or(int vote) { return emulator_barrier(vote) != 0; }
inline int __syncthreads_and(int vote) { return emulator_barrier(!vote) == 0; }
inline void __syncwarp(unsigned mask = ~0u) { emulator_meet(mask, 0); }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}

template <class T> T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return emulator::shuffle(mask, value, (emulator_lane & -width) | (source & (width - 1)));
}
template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  return emulator::shuffle(mask, value, emulator_lane - (emulator_lane % width >= delta ? delta : 0));
}
template <class T> T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  return emulator::shuffle(mask, value, emulator_lane + (emulator_lane % width + delta < unsigned(width) ? delta : 0));
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize) {
  unsigned source = emulator_lane ^ (flip & (warpSize - 1));
  return emulator::shuffle(mask, value, source <= (emulator_lane | (width - 1)) ? source : emulator_lane);
}
inline unsigned __ballot_sync(unsigned mask, int vote) { return emulator::lanes_with(mask, vote, false); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
template <class T> unsigned __match_any_sync(unsigned mask, T value) { return emulator::lanes_with(mask, value, true); }

#define LOAD(name) \
  template <class T> T name(const T *address) { return *address; }
LOAD(__ldg) LOAD(__ldca) LOAD(__ldcg) LOAD(__ldcs) LOAD(__ldcv) LOAD(__ldlu)
#undef LOAD

#define STORE(name) \
  template <class T> void name(T *address, emulator::Same<T> value) { *address = value; }
STORE(__stcg) STORE(__stcs) STORE(__stwb) STORE(__stwt)
#undef STORE

// Fibers switch only where they wait, so a plain update is atomic.
#define ATOMIC(name, result)                                       \
  template <class T> T name(T *address, emulator::Same<T> value) { \
    T old = *address;                                              \
    *address = result;                                             \
    return old;                                                    \
  }
ATOMIC(atomicAdd, old + value)
ATOMIC(atomicSub, old - value)
ATOMIC(atomicAnd, old & value)
ATOMIC(atomicOr, old | value)
ATOMIC(atomicXor, old ^ value)
ATOMIC(atomicMin, min(old, value))
ATOMIC(atomicMax, max(old, value))
ATOMIC(atomicExch, value)
#undef ATOMIC

template <class T> T atomicCAS(T *address, emulator::Same<T> expected, emulator::Same<T> value) {
  return *address == expected ? atomicExch(address, value) : *address;
}
