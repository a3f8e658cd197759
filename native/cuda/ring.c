// A copy through a ring of pinned slabs. Threads move the host's side. The caller's thread alone queues the card's
// side, on the program's own stream, which keeps the order that the program asked for.
#include "watch.h"

enum { SLABS = 16, SLAB_BYTES = HUGE_PAGE, MOST_RINGS = 2 * MOST_CARDS };
enum { PIECE_BYTES = 512 * KiB, FEWEST_STEPS = 16, LEAST_STEP = 512 * KiB };
/**
 * In a shorter upload the card would read a slab from the core that filled it, at half the speed, and a longer download
 * fits no cache. Both write past the caches.
 */
enum { LONG_COPY = 128 * MiB };

struct ring {
  void *_Atomic context;
  /** Null where the driver refused to pin them. */
  char *slabs;
  /** For each slab: the card's last copy of it, and the pieces that threads have still to copy. */
  void *events[SLABS];
  _Atomic int pieces[SLABS];
};

static struct ring rings[MOST_RINGS];

static struct ring *ring_with(void *context) {
  for (struct ring *ring = rings; ring < rings + MOST_RINGS; ring++) {
    if (ring->context == context) return ring;
  }
  return NULL;
}

static char *set_up(void **events) {
  char *slabs = allocate_huge_pages(SLABS * SLAB_BYTES);
  int made = 0;
  while (slabs && made < SLABS && driver.cuEventCreate(&events[made], EVENT_UNTIMED) == SUCCESS) made++;
  if (made == SLABS && driver.cuMemHostRegister(slabs, SLABS * SLAB_BYTES, REGISTER_PORTABLE) == SUCCESS) return slabs;
  while (made--) driver.cuEventDestroy(events[made]);
  if (slabs) free_huge_pages(slabs, SLABS * SLAB_BYTES);
  note("Copies were left to the driver, as there was no pinned memory to carry them through.");
  return NULL;
}

struct ring *ring_of_current_context(void) {
  void *context = current_context();
  struct ring *ring = ring_with(context);
  if (!ring && (ring = ring_with(NULL))) {
    struct card *card = current_card();
    take_reading(card, UNEXPLAINED, ALWAYS);
    ring->slabs = set_up(ring->events);
    ring->context = context;
    take_reading(card, PINLANE, ALWAYS);
  }
  return ring && ring->slabs ? ring : NULL;
}

/** The events and the pinning have gone with the context. */
void forget_ring(void *context) {
  struct ring *ring = context ? ring_with(context) : NULL;
  if (!ring) return;
  if (ring->slabs) free_huge_pages(ring->slabs, SLABS * SLAB_BYTES);
  ring->context = NULL;
}

/** A copy in steps of one slab, which end where the host's pages do. */
struct passage {
  struct ring *ring;
  struct copy copy;
  size_t step_bytes, piece_bytes, lead;
  bool past_caches;
};

struct step {
  size_t offset, bytes;
  int slab;
  char *pinned;
};

static struct step step_at(const struct passage *passage, size_t index) {
  size_t start = index ? index * passage->step_bytes - passage->lead : 0;
  size_t end = MIN((index + 1) * passage->step_bytes - passage->lead, passage->copy.bytes);
  int slab = index % SLABS;
  return (struct step){start, end - start, slab, passage->ring->slabs + slab * passage->step_bytes + (index ? 0 : passage->lead)};
}

enum side { BY_THREADS, BY_CARD };

static status begin_step(const struct passage *passage, enum side side, size_t index) {
  struct step step = step_at(passage, index);
  struct copy copy = passage->copy;
  if (side == BY_CARD) {
    status result = copy.upload ? driver.cuMemcpyHtoDAsync(copy.device + step.offset, step.pinned, step.bytes, copy.stream)
                                : driver.cuMemcpyDtoHAsync(step.pinned, copy.device + step.offset, step.bytes, copy.stream);
    return result == SUCCESS ? driver.cuEventRecord(passage->ring->events[step.slab], copy.stream) : result;
  }
  for (size_t done = 0; done < step.bytes; done += passage->piece_bytes) {
    char *host = copy.host + step.offset + done, *pinned = step.pinned + done;
    size_t bytes = MIN(passage->piece_bytes, step.bytes - done);
    _Atomic int *left = &passage->ring->pieces[step.slab];
    post_copy(copy.upload ? pinned : host, copy.upload ? host : pinned, bytes, passage->past_caches, left);
  }
  return SUCCESS;
}

static status state_of_step(const struct passage *passage, enum side side, size_t index) {
  int slab = index % SLABS;
  if (side == BY_CARD) return driver.cuEventQuery(passage->ring->events[slab]);
  return passage->ring->pieces[slab] ? NOT_READY : SUCCESS;
}

bool copy_through(struct ring *ring, struct copy copy, bool fresh) {
  struct passage passage = {.ring = ring, .copy = copy, .step_bytes = SLAB_BYTES};
  // Threads that shared a new huge page would each clear one.
  while (!fresh && passage.step_bytes > (size_t)LEAST_STEP && copy.bytes < FEWEST_STEPS * passage.step_bytes) passage.step_bytes /= 2;
  passage.piece_bytes = fresh ? SLAB_BYTES : MIN((size_t)PIECE_BYTES, passage.step_bytes / 2);
  passage.past_caches = copy.upload ? copy.bytes < LONG_COPY : copy.bytes >= LONG_COPY && !fresh;
  passage.lead = (uintptr_t)copy.host % passage.step_bytes;
  size_t steps = copy.bytes ? (passage.lead + copy.bytes - 1) / passage.step_bytes + 1 : 0;
  enum side first = copy.upload ? BY_THREADS : BY_CARD, second = copy.upload ? BY_CARD : BY_THREADS;
  size_t filling = 0, emptying = 0, done = 0;
  status result = SUCCESS;
  while (done < steps && (result == SUCCESS || result == NOT_READY)) {
    if (emptying < filling && (result = state_of_step(&passage, first, emptying)) == SUCCESS) result = begin_step(&passage, second, emptying++);
    else if (result != SUCCESS && result != NOT_READY) break;
    else if (filling < MIN(steps, done + SLABS)) result = begin_step(&passage, first, filling++);
    else if (done < emptying && (result = state_of_step(&passage, second, done)) == SUCCESS) done++;
    else relax();
  }
  if (done == steps) return true;
  // Nothing may touch the program's memory, or the ring, after this returns.
  for (int slab = 0; slab < SLABS; slab++) {
    while (ring->pieces[slab]) relax();
  }
  driver.cuStreamSynchronize(copy.stream);
  return false;
}
