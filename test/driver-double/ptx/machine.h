// What the parts of the interpreter share while a grid runs.
#pragma once
#include "program.h"

/** A bit for each lane. */
typedef uint32_t lanes;
#define ALL_LANES UINT32_MAX
#define EACH_OF(set) for (lanes left_ = (set), lane; left_ && (lane = __builtin_ctz(left_), true); left_ &= left_ - 1)

/** Not a number in either precision. */
enum { POISON = 0x7ff5a5c3 };

struct warp {
  int number;
  char *banks[BANKS];
  /** Those that have not exited, and those of them that wait for others. */
  lanes live, waiting;
  /** The next step of each lane that is not running. */
  uint32_t places[LANES];
};

extern struct machine {
  const struct program *program;
  const struct launch *launch;
  struct extent block_index;
  char *shared, *local;
} machine;

static inline void *row_of(const struct warp *warp, struct operand operand) { return warp->banks[operand.bank] + operand.at; }

static inline lanes lanes_where(const uint32_t *predicate) {
  lanes found = 0;
  EACH_LANE found |= (predicate[lane] & 1) << lane;
  return found;
}

static inline void copy_lanes(void *restrict to, const void *restrict from, int cell_bytes, lanes active) {
  if (cell_bytes == 8) {
    uint64_t *cells = to;
    EACH_LANE cells[lane] ^= (cells[lane] ^ ((const uint64_t *)from)[lane]) & -(uint64_t)(active >> lane & 1);
  } else {
    uint32_t *cells = to;
    EACH_LANE cells[lane] ^= (cells[lane] ^ ((const uint32_t *)from)[lane]) & -(active >> lane & 1);
  }
}

// grid.c
/** Ends the launch. */
void fault(enum outcome outcome, const struct warp *warp, int lane, const struct step *step, const char *format, ...)
    __attribute__((noreturn, format(printf, 5, 6)));

// warp.c
/** Runs until all its lanes have exited, or all that have not stand at a barrier, which it returns. */
const struct step *run_warp(struct warp *warp);

// exchanges.c
void shuffle(struct warp *warp, const struct step *step, lanes active);
void vote(struct warp *warp, const struct step *step, lanes active);

// accesses.c
void forget_windows(void);
void load(struct warp *warp, const struct step *step, lanes active);
void store(struct warp *warp, const struct step *step, lanes active);
void update_atomically(struct warp *warp, const struct step *step, lanes active);

// races.c
void pass_barrier(void);
void pass_warp_barrier(const struct warp *warp);
/** For lanes that are about to touch shared memory at these places. */
void check_races(const struct warp *warp, const struct step *step, lanes active, char *const places[LANES]);
enum { MAX_SHARED_BYTES = (64 << 10) + 16 };
