// How one block tells another that it is done with some memory. The shipped PTX also serves cards that have no
// releasing store and no acquiring load, so each is a fence beside a relaxed access. A fence empties the
// multiprocessor's cache and is slow, so one thread acts for its block, and a barrier joins it to the others.
#pragma once
#include "complex.cuh"

// Releases all that the block did before its last barrier.
INLINE void signal_release(unsigned* counter) {
  __threadfence();
  atomicAdd(counter, 1u);
}

// Acquires what `count` blocks released, for all that this block does after its next barrier.
INLINE void signal_acquire(const unsigned* counter, unsigned count) {
  while (*(const volatile unsigned*)counter < count) {
  }
  __threadfence();
}
