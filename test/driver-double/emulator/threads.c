// Runs a grid on one host thread, each CUDA thread as a fiber. Every warp runs alone as far as the next barrier, and
// the order of blocks, warps and lanes keeps changing, so that code which leans on an order goes wrong.
#include "runtime.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

// The odd size keeps the stacks' tops out of each other's cache sets.
enum { MAX_THREADS = 1024, STACK_BYTES = (256 << 10) + 576, SAVED_REGISTERS = 6 };
enum state { NEW, READY, AT_MEETING, AT_BARRIER, EXITED };

static struct fiber {
  enum state state;
  void *stack;
  struct extent index;
  unsigned mask;
  uint64_t value;
} fibers[MAX_THREADS], *running;

struct extent threadIdx, blockIdx, blockDim, gridDim;
unsigned emulator_lane;

static struct launch *launch;
static void (*thread_body)(const void *parameter);
static char *stacks;
static unsigned stacks_taken;
static void *scheduler_stack;
static uint64_t met_values[WARP_LANES];
static int votes, counted_votes;

// swapcontext would make a system call on every switch.
void switch_stacks(void **save, void *load);
__asm__(".pushsection .text\n"
        "switch_stacks:\n"
        "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "  mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "  pop %rax; jmp *%rax\n"
        ".popsection");

static void pause_as(enum state state) {
  running->state = state;
  switch_stacks(&running->stack, scheduler_stack);
}

static void fiber_main(void) {
  thread_body(launch->parameter);
  pause_as(EXITED);
}

void emulator_fault(enum outcome outcome, const char *format, ...) {
  int used = snprintf(launch->fault, sizeof launch->fault, "thread (%u, %u, %u) of block (%u, %u, %u) ", threadIdx.x,
                      threadIdx.y, threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z);
  va_list values;
  va_start(values, format);
  vsnprintf(launch->fault + used, sizeof launch->fault - used, format, values);
  va_end(values);
  launch->outcome = outcome;
  pause_as(EXITED);
  __builtin_unreachable();
}

int emulator_barrier(bool vote) {
  votes += vote;
  pause_as(AT_BARRIER);
  return counted_votes;
}

struct meeting emulator_meet(unsigned mask, uint64_t value) {
  if (!(mask >> emulator_lane & 1)) emulator_fault(UNDEFINED, "is not in its own mask %#x", mask);
  running->mask = mask;
  running->value = value;
  pause_as(AT_MEETING);
  if (!running->mask) emulator_fault(UNDEFINED, "waits for lanes of mask %#x that never come", mask);
  return (struct meeting){running->mask, met_values};
}

static void resume(struct fiber *fiber) {
  bool is_new = fiber->state == NEW;
  if (is_new) {
    // The frame that `switch_stacks` pops, placed so that `fiber_main` starts as if it had been called.
    void **top = (void **)(stacks + (size_t)++stacks_taken * STACK_BYTES);
    top[-1] = NULL;
    top[-2] = fiber_main;
    fiber->stack = top - 2 - SAVED_REGISTERS;
  }
  running = fiber;
  threadIdx = fiber->index;
  emulator_lane = (fiber - fibers) % WARP_LANES;
  switch_stacks(&scheduler_stack, fiber->stack);
  if (is_new && fiber->state == EXITED) stacks_taken--;
}

/** Readies each group whose lanes have all come or exited, leaving in `mask` who met. False when no lane waits. */
static bool hold_meetings(struct fiber *warp, unsigned lanes) {
  unsigned present = 0, waiting = 0, released = 0;
  for (unsigned lane = 0; lane < lanes; lane++) {
    present |= (unsigned)(warp[lane].state != EXITED) << lane;
    waiting |= (unsigned)(warp[lane].state == AT_MEETING) << lane;
  }
  for (unsigned left = waiting; left;) {
    unsigned mask = warp[__builtin_ctz(left)].mask, group = 0;
    for (unsigned lane = 0; lane < lanes; lane++) group |= (unsigned)(left >> lane & 1 && warp[lane].mask == mask) << lane;
    if (group == (mask & present)) released |= group;
    left &= ~group;
  }
  for (unsigned lane = 0; waiting && lane < lanes; lane++) {
    // In a deadlock the waiting lanes wake to an empty meeting, and report it.
    if (!((released ? released : waiting) >> lane & 1)) continue;
    met_values[lane] = warp[lane].value;
    warp[lane].mask &= released;
    warp[lane].state = READY;
  }
  return waiting;
}

static void run_warp(struct fiber *warp, unsigned lanes, bool reversed) {
  do {
    for (unsigned i = 0; i < lanes && !launch->outcome; i++) {
      struct fiber *fiber = &warp[reversed ? lanes - 1 - i : i];
      if (fiber->state <= READY) resume(fiber);
    }
  } while (!launch->outcome && hold_meetings(warp, lanes));
}

static void run_block(unsigned threads, bool reversed) {
  unsigned warps = (threads + WARP_LANES - 1) / WARP_LANES;
  for (unsigned i = 0; i < threads; i++) fibers[i].state = NEW;
  stacks_taken = votes = 0;
  for (bool unfinished = true; unfinished && !launch->outcome;) {
    for (unsigned i = 0; i < warps; i++) {
      unsigned first = (reversed ? warps - 1 - i : i) * WARP_LANES;
      run_warp(fibers + first, threads - first < WARP_LANES ? threads - first : WARP_LANES, reversed);
    }
    counted_votes = votes;
    votes = unfinished = 0;
    for (unsigned i = 0; i < threads; i++) {
      if (fibers[i].state == AT_BARRIER) fibers[i].state = READY, unfinished = true;
    }
  }
}

static struct extent place_in(struct extent extent, uint64_t index) {
  return (struct extent){index % extent.x, index / extent.x % extent.y, index / extent.x / extent.y};
}

static uint64_t common_divisor(uint64_t a, uint64_t b) { return b ? common_divisor(b, a % b) : a; }

void emulator_run(struct launch *next, void (*thread)(const void *parameter)) {
  static unsigned launches;
  const size_t all_stacks = (size_t)MAX_THREADS * STACK_BYTES;
  if (!stacks) stacks = mmap(NULL, all_stacks, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  launch = next;
  thread_body = thread;
  gridDim = launch->grid;
  blockDim = launch->block;
  emulator_start_checks(launch, (struct window){(uintptr_t)stacks, (uintptr_t)stacks + all_stacks});
  unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  for (unsigned i = 0; i < threads; i++) fibers[i].index = place_in(blockDim, i);

  // A step that shares no factor with the count visits every block once.
  uint64_t blocks = (uint64_t)gridDim.x * gridDim.y * gridDim.z, step = blocks * 0.618 + 1;
  while (common_divisor(blocks, step) != 1) step++;
  launches++;
  for (uint64_t i = 0, block = launches % blocks; i < blocks && !launch->outcome; i++, block = (block + step) % blocks) {
    blockIdx = place_in(gridDim, block);
    run_block(threads, (i + launches) % 2 == 0);
  }
}
