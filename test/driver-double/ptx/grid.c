// Runs a grid, one block at a time. Every warp runs alone as far as the next barrier, and the order of blocks and of
// warps keeps changing, so that code which leans on an order goes wrong.
#include <setjmp.h>
#include <stdarg.h>

#include "machine.h"

enum { MAX_WARPS = 32 };

struct machine machine;
static struct warp warps[MAX_WARPS];
static char *registers, *message;
static int shared_bytes;
static jmp_buf stop;

static struct extent place_in(struct extent extent, uint64_t index) {
  return (struct extent){index % extent.x, index / extent.x % extent.y, index / extent.x / extent.y};
}

static uint64_t size_of(struct extent extent) { return (uint64_t)extent.x * extent.y * extent.z; }

static unsigned along(struct extent extent, int axis) { return axis == 0 ? extent.x : axis == 1 ? extent.y : extent.z; }

void fault(enum outcome outcome, const struct warp *warp, int lane, const struct step *step, const char *format, ...) {
  struct extent thread = place_in(machine.launch->block, warp->number * LANES + lane), block = machine.block_index;
  int used = snprintf(message, MESSAGE_BYTES, "thread (%u, %u, %u) of block (%u, %u, %u) ", thread.x, thread.y, thread.z,
                      block.x, block.y, block.z);
  va_list values;
  va_start(values, format);
  vsnprintf(message + used, MESSAGE_BYTES - used, format, values);
  va_end(values);
  quote_line(message, machine.program->text, step->source);
  longjmp(stop, outcome);
}

static void poison(void *memory, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof(uint32_t); i++) ((uint32_t *)memory)[i] = POISON;
}

static void fill_special(uint32_t *row, enum special special, int warp) {
  const struct launch *launch = machine.launch;
  int axis = special % 3, first = warp * LANES;
  if (special == THREAD && size_of(launch->block) == launch->block.x) EACH_LANE row[lane] = first + lane;
  else if (special < BLOCK_SHAPE) EACH_LANE row[lane] = along(place_in(launch->block, first + lane), axis);
  else if (special < BLOCK) EACH_LANE row[lane] = along(launch->block, axis);
  else if (special < GRID_SHAPE) EACH_LANE row[lane] = along(machine.block_index, axis);
  else if (special < LANE) EACH_LANE row[lane] = along(launch->grid, axis);
  else EACH_LANE row[lane] = special == LANE ? (unsigned)lane : special == WARP ? (unsigned)warp : launch->dynamic_shared_bytes;
}

static void start_warp(int number, char *rows) {
  const struct program *program = machine.program;
  int threads = size_of(machine.launch->block) - number * LANES;
  struct warp *warp = &warps[number];
  *warp = (struct warp){
      .number = number,
      .banks = {[ABSENT] = rows, [REGISTERS] = rows, [CONSTANTS] = (char *)program->constants},
      .live = threads >= LANES ? ALL_LANES : (1u << threads) - 1,
  };
  poison(rows, program->poisoned_bytes);
  for (enum special special = 0; special < SPECIALS; special++) {
    if (program->specials[special].bank) fill_special(row_of(warp, program->specials[special]), special, number);
  }
}

static void count_votes(const struct step *barrier, int warp_count) {
  int voters = 0, ayes = 0;
  for (const struct warp *warp = warps; warp < warps + warp_count; warp++) {
    voters += __builtin_popcount(warp->live);
    ayes += __builtin_popcount(warp->live & lanes_where(row_of(warp, barrier->operands[1])));
  }
  int result = barrier->action == BARRIER_COUNT ? ayes : barrier->action == BARRIER_ALL ? ayes == voters : ayes > 0;
  for (const struct warp *warp = warps; warp < warps + warp_count; warp++) {
    EACH_OF(warp->live) ((uint32_t *)row_of(warp, barrier->operands[0]))[lane] = result;
  }
}

static void run_block(int warp_count, bool reversed) {
  poison(machine.shared, shared_bytes);
  poison(machine.local, (size_t)warp_count * LANES * machine.program->local_bytes);
  char *unused_rows = registers;
  for (bool starting = true;; starting = false) {
    const struct step *barrier = NULL;
    pass_barrier();
    for (int i = 0; i < warp_count; i++) {
      int number = reversed ? warp_count - 1 - i : i;
      if (starting) start_warp(number, unused_rows);
      const struct step *reached = run_warp(&warps[number]);
      if (!reached) continue;
      if (starting) unused_rows += machine.program->register_bytes;
      if (barrier && reached != barrier) {
        fault(UNDEFINED, &warps[number], __builtin_ctz(warps[number].live), reached, "waits at another barrier than the rest of its block");
      }
      barrier = reached;
    }
    if (!barrier) return;
    if (barrier->action != BARRIER) count_votes(barrier, warp_count);
  }
}

static uint64_t common_divisor(uint64_t a, uint64_t b) { return b ? common_divisor(b, a % b) : a; }

static void run_blocks(int warp_count) {
  static unsigned launches;
  // A stride that shares no factor with the count visits every block once.
  uint64_t blocks = size_of(machine.launch->grid), stride = blocks * 0.618 + 1;
  while (common_divisor(blocks, stride) != 1) stride++;
  launches++;
  for (uint64_t i = 0, block = launches % blocks; i < blocks; i++, block = (block + stride) % blocks) {
    machine.block_index = place_in(machine.launch->grid, block);
    run_block(warp_count, (i + launches) % 2 == 0);
  }
}

/** One piece of memory serves every launch, and only grows. */
static char *scratch(size_t bytes) {
  static char *memory;
  static size_t capacity;
  if (bytes <= capacity) return memory;
  free(memory);
  capacity = ROUND_UP(bytes, 4096);
  return memory = aligned_alloc(4096, capacity);
}

enum outcome run_grid(const struct entry *entry, const struct launch *launch, char fault[MESSAGE_BYTES]) {
  static _Alignas(64) char shared[MAX_SHARED_BYTES];
  const struct program *program = entry->program;
  size_t warp_count = ROUND_UP(size_of(launch->block), LANES) / LANES;
  size_t register_bytes = warp_count * program->register_bytes;
  registers = scratch(register_bytes + warp_count * LANES * program->local_bytes + LANES * sizeof(uint64_t));
  machine = (struct machine){program, launch, .shared = shared, .local = registers + register_bytes};
  shared_bytes = ROUND_UP(entry->shared_bytes, 16) + ROUND_UP(launch->dynamic_shared_bytes, 4);
  message = fault;
  forget_windows();
  enum outcome outcome = setjmp(stop);
  if (outcome == FINISHED) run_blocks(warp_count);
  return outcome;
}
