// Finds two threads that use the same shared memory with no barrier between them, unless both read or both are atomic.
// Running in lockstep would hide that, and so may a card.
#include "machine.h"

/** Who touched a place: a warp's number above a lane's, with room for these. */
enum { WARP_SHIFT = 6, SEVERAL_LANES = LANES, SEVERAL_WARPS = 32 << WARP_SHIFT, ATOMICS = 33 << WARP_SHIFT, WHO_BITS = 12 };

/** A time above who it was. */
typedef uint64_t touch;

static struct history {
  touch write, read;
} histories[MAX_SHARED_BYTES];

/** Every barrier moves the time on. */
static touch now, block_met, warp_met[32];

void pass_barrier(void) { block_met = now += 1 << WHO_BITS; }

void pass_warp_barrier(const struct warp *warp) { warp_met[warp->number] = now += 1 << WHO_BITS; }

static inline unsigned who(touch past) { return past % (1 << WHO_BITS); }

static inline bool is_unordered(touch past, unsigned self) {
  if (past < block_met || who(past) == self) return false;
  return who(past) >> WARP_SHIFT != self >> WARP_SHIFT || past >= warp_met[self >> WARP_SHIFT];
}

static inline unsigned joined(touch past, unsigned self) {
  if (past < block_met || who(past) == self) return self;
  return who(past) >> WARP_SHIFT == self >> WARP_SHIFT ? (self & -(1 << WARP_SHIFT)) | SEVERAL_LANES : SEVERAL_WARPS;
}

void check_races(const struct warp *warp, const struct step *step, lanes active, char *const places[LANES]) {
  int grain_shift = __builtin_ctz(machine.program->shared_grain), grains = step->elements * step->type.bytes >> grain_shift;
  const char *verb = step->action == LOAD ? "reads" : "writes";
  EACH_OF(active) {
    unsigned self = warp->number << WARP_SHIFT | lane;
    struct history *history = &histories[(places[lane] - machine.shared) >> grain_shift];
    for (const struct history *end = history + grains; history < end; history++) {
      if (is_unordered(history->write, self) && !(step->action == ATOMIC && who(history->write) == ATOMICS)) {
        fault(UNDEFINED, warp, lane, step, "%s shared memory that another thread wrote, with no barrier between", verb);
      }
      if (step->action == LOAD) {
        history->read = now | joined(history->read, self);
        continue;
      }
      if (is_unordered(history->read, self)) {
        fault(UNDEFINED, warp, lane, step, "writes shared memory that another thread read, with no barrier between");
      }
      history->write = now | (step->action == ATOMIC ? ATOMICS : self);
    }
  }
}
