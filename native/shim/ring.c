// The ring of frames that the recorder reads: on the GPU where every step of that works, else in shared memory.
#include "shim.h"

/** The recorder keeps one slot, with the latest picture. */
enum { MIN_SLOTS = 3, USUAL_LIMIT_BYTES = 512 << 20 };

static struct {
  struct shape shape;
  /** 0 while there is no ring. */
  unsigned slots;
  /** Null for a ring on the GPU. */
  char *shared;
} ring;

/** Why the GPU path failed. It is not tried again. */
static const char *gpu_fault;

static unsigned slots_for(struct shape shape) {
  size_t slots = USUAL_LIMIT_BYTES / frame_bytes(shape);
  return slots < MIN_SLOTS ? MIN_SLOTS : slots > MAX_SLOTS ? MAX_SLOTS : slots;
}

static struct message ring_message(struct shape shape, double seconds) {
  return (struct message){.kind = RING, .flags = (shape.alpha ? HAS_ALPHA : 0) | (shape.deep ? IS_DEEP : 0), .slot = slots_for(shape),
                          .width = shape.width, .height = shape.height, .seconds = seconds};
}

static unsigned take_dropped(void) {
  unsigned dropped = recorder.dropped;
  recorder.dropped = 0;
  return dropped;
}

static const char *set_up_gpu_ring(const struct source *source, double seconds) {
  struct message offer = ring_message(source->shape, seconds);
  shareable memory;
  const char *fault = allocate_on_gpu(offer.slot * frame_bytes(source->shape) + sizeof(struct ring_tail));
  if (!fault) fault = share_ring_with(source->context);
  if (!fault) fault = export_gpu_memory(&memory);
  if (fault) return fault;
  offer.flags |= ON_GPU;
  offer.bytes = gpu_memory.bytes;
  bool accepted = hand_over(memory, &offer) && ask(&offer);
  close_shareable(memory);
  return accepted ? NULL : "the recorder cannot import the program's GPU memory";
}

/** Returns why there can be no ring on the GPU, or null when there is one. */
static const char *offer_gpu_ring(const struct source *source, double seconds) {
  const char *obstacle = recorder.welcome.text[0] ? interop_obstacle(source->context) : "the recorder runs on the CPU";
  if (obstacle) return obstacle;
  if (!gpu_fault) gpu_fault = set_up_gpu_ring(source, seconds);
  if (!gpu_fault) return NULL;
  release_interop(source->context);
  free_on_gpu();
  return gpu_fault;
}

static bool map_shared_ring(struct shape shape, double seconds, const char *reason) {
  struct message request = ring_message(shape, seconds);
  size_t bytes = request.slot * frame_bytes(shape);
  snprintf(request.text, sizeof request.text, "%s", reason);
  if (!ask(&request)) return false;
  if ((ring.shared = map_shared(request.text, bytes))) return true;
  note("The program cannot open the recorder's shared memory. Run it as the same user, and outside any sandbox");
  return false;
}

void retire_ring(void) {
  if (!ring.slots) return;
  finish_readback();
  ask(&(struct message){.kind = RETIRE, .dropped = take_dropped()});
  recorder.busy_slots = 0;
}

void free_ring(void) {
  retire_ring();
  if (ring.shared) unmap_shared(ring.shared, ring.slots * frame_bytes(ring.shape));
  free_on_gpu();
  ring.shared = NULL;
  ring.slots = 0;
}

bool prepare_ring(const struct source *source, double seconds) {
  struct shape old = ring.shape, shape = source->shape;
  bool same = old.width == shape.width && old.height == shape.height && old.alpha == shape.alpha && old.deep == shape.deep;
  if (ring.slots && same && (ring.shared || !(gpu_fault = share_ring_with(source->context)))) return true;
  free_ring();
  release_interop(source->context);
  const char *reason = offer_gpu_ring(source, seconds);
  if (reason && !map_shared_ring(shape, seconds, reason)) {
    recorder.state = OVER;
    return false;
  }
  ring.shape = shape;
  ring.slots = slots_for(shape);
  return true;
}

bool put_frame(const struct source *source, double seconds) {
  finish_readback();
  int slot = claim_slot(ring.slots);
  if (slot < 0) {
    recorder.dropped++;
    return false;
  }
  struct message frame = {.kind = FRAME, .slot = slot, .end = source->end, .dropped = take_dropped(), .seconds = seconds};
  if (ring.shared) start_readback(source, ring.shared + slot * frame_bytes(ring.shape), &frame);
  else copy_on_gpu(source, ring.slots, &frame);
  return true;
}
