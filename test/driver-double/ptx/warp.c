// Runs a warp. Lanes that part at a branch take turns, those furthest back first, so that they join again soon.
#include <xmmintrin.h>

#include "machine.h"

enum { NOWHERE = INT32_MAX };

static void park(struct warp *warp, lanes parked, uint32_t place) {
  EACH_LANE warp->places[lane] = parked >> lane & 1 ? place : warp->places[lane];
}

static lanes lanes_at(const struct warp *warp, uint32_t place) {
  lanes found = 0;
  EACH_LANE found |= (lanes)(warp->places[lane] == place) << lane;
  return found;
}

static uint32_t first_place(const struct warp *warp, lanes among) {
  uint32_t first = NOWHERE;
  EACH_LANE {
    uint32_t place = warp->places[lane] | ((among >> lane & 1) - 1);
    first = place < first ? place : first;
  }
  return first;
}

static inline void compute_into(void *result, const struct warp *warp, const struct step *step) {
  const struct operand *operands = step->operands;
  step->compute(result, row_of(warp, operands[1]), row_of(warp, operands[2]), row_of(warp, operands[3]), row_of(warp, operands[4]));
}

static void compute_with_care(struct warp *warp, const struct step *step, lanes active) {
  _Alignas(64) uint64_t result[LANES];
  if (step->float_mode) {
    unsigned usual = _mm_getcsr();
    _mm_setcsr(usual | step->float_mode);
    compute_into(result, warp, step);
    _mm_setcsr(usual);
  } else {
    compute_into(result, warp, step);
  }
  copy_lanes(row_of(warp, step->operands[0]), result, step->operands[0].cell_bytes, active);
}

static void check_divisor(const struct warp *warp, const struct step *step, lanes active) {
  const char *row = row_of(warp, step->operands[0]);
  uint64_t mask = UINT64_MAX >> (64 - 8 * step->type.bytes);
  EACH_OF(active) {
    uint64_t divisor = step->type.bytes == 8 ? ((const uint64_t *)row)[lane] : ((const uint32_t *)row)[lane];
    if (!(divisor & mask)) fault(UNDEFINED, warp, lane, step, "divides an integer by zero");
  }
}

/** The live lanes that those at this step must wait for. */
static lanes invited(const struct warp *warp, const struct step *step, lanes arrived) {
  if (step->action < WARP_BARRIER) return warp->live;
  const uint32_t *members = row_of(warp, step->operands[MEMBERS]);
  lanes named = 0;
  EACH_OF(arrived) {
    if (!(members[lane] >> lane & 1)) fault(UNDEFINED, warp, lane, step, "is not in its own mask %#x", members[lane]);
    named |= members[lane];
  }
  return named & warp->live;
}

/** Returns the lanes that go on from here, which are none if some are still to come. */
static lanes meet(struct warp *warp, const struct step *step, uint32_t place, lanes active) {
  lanes arrived = warp->waiting ? active | (warp->waiting & lanes_at(warp, place)) : active;
  if (invited(warp, step, arrived) & ~arrived) {
    park(warp, arrived, place);
    warp->waiting |= arrived;
    return 0;
  }
  warp->waiting &= ~arrived;
  if (step->action == WARP_BARRIER) pass_warp_barrier(warp);
  else if (step->action >= VOTE_ALL) vote(warp, step, arrived);
  else if (step->action >= SHUFFLE_UP) shuffle(warp, step, arrived);
  return arrived;
}

/** Runs some lanes until they part, wait, exit or get to `limit`, where others are. Returns a barrier that all reach. */
static const struct step *run_lanes(struct warp *warp, lanes running, uint32_t place, uint32_t limit) {
  const struct step *steps = machine.program->steps;
  while (place < limit) {
    const struct step *step = &steps[place++];
    lanes active = running;
    if (step->guard.bank) {
      lanes holding = lanes_where(row_of(warp, step->guard));
      active &= step->negated ? ~holding : holding;
      if (!active) continue;
    }
    if (step->action == COMPUTE && active == warp->live && !step->float_mode) {
      compute_into(row_of(warp, step->operands[0]), warp, step);
      continue;
    }
    switch (step->action) {
      case COMPUTE: compute_with_care(warp, step, active); break;
      case CHECK_DIVISOR: check_divisor(warp, step, active); break;
      case LOAD: load(warp, step, active); break;
      case STORE: store(warp, step, active); break;
      case ATOMIC: update_atomically(warp, step, active); break;
      case TRAP: fault(UNDEFINED, warp, __builtin_ctz(active), step, "traps");
      case BRANCH:
        if (active == running) {
          place = step->offset;
          break;
        }
        park(warp, active, step->offset);
        park(warp, running & ~active, place);
        return NULL;
      case EXIT:
        warp->live &= ~active;
        // Those that waited may have waited for these.
        warp->waiting = 0;
        park(warp, running, place);
        return NULL;
      default:
        running = meet(warp, step, place - 1, running);
        if (!running) return NULL;
        if (step->action >= WARP_BARRIER) break;
        park(warp, running, place);
        return step;
    }
  }
  park(warp, running, place);
  return NULL;
}

const struct step *run_warp(struct warp *warp) {
  while (warp->live) {
    lanes ready = warp->live & ~warp->waiting;
    if (!ready) {
      int lane = __builtin_ctz(warp->waiting);
      lanes absent = warp->live & ~lanes_at(warp, warp->places[lane]);
      fault(UNDEFINED, warp, lane, &machine.program->steps[warp->places[lane]], "waits for lanes of %#x that never come", absent);
    }
    uint32_t place = first_place(warp, ready);
    lanes running = ready & lanes_at(warp, place);
    const struct step *barrier = run_lanes(warp, running, place, first_place(warp, ready & ~running));
    if (barrier) return barrier;
  }
  return NULL;
}
