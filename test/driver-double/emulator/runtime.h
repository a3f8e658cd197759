// What a kernel built for the host calls, and what the parts of its runtime share.
#pragma once
#include "launch.h"

enum { WARP_LANES = 32 };

extern struct extent threadIdx, blockIdx, blockDim, gridDim;
extern unsigned emulator_lane;

/** What the lanes that met in a warp operation brought. It is valid until the thread next waits. */
struct meeting {
  unsigned lanes;
  const uint64_t *values;
};

void emulator_run(struct launch *launch, void (*thread)(const void *parameter));
/** Waits for the block, and returns how many of its threads voted yes. */
int emulator_barrier(bool vote);
struct meeting emulator_meet(unsigned mask, uint64_t value);
/** Ends the launch from within one of its threads. */
void emulator_fault(enum outcome outcome, const char *format, ...) __attribute__((noreturn, format(printf, 2, 3)));
void emulator_start_checks(struct launch *launch, struct window stacks);
