// The path through the host: into a pixel buffer without waiting, and from there into shared memory once it is full.
#include "shim.h"

struct context *_Atomic reading_context;
static struct {
  void *target;
  struct message frame;
} pending;

static void read_at_once(const struct source *source, void *target, const struct message *frame) {
  unsigned bound = bind_pack_buffer(source->context, 0);
  read_plainly(source, target);
  bind_pack_buffer(source->context, bound);
  tell(frame);
}

static void delete_fence(struct context *context) {
  if (context->fence) context->gl.DeleteSync(context->fence);
  context->fence = NULL;
}

void start_readback(const struct source *source, void *target, const struct message *frame) {
  struct context *context = source->context;
  const struct gl *gl = &context->gl;
  if (!has_fences(context)) {
    read_at_once(source, target, frame);
    return;
  }
  size_t bytes = frame_bytes(source->shape);
  if (!context->pack_buffer) gl->GenBuffers(1, &context->pack_buffer);
  unsigned bound = bind_pack_buffer(context, context->pack_buffer);
  if (context->pack_bytes != bytes) gl->BufferData(GL_PIXEL_PACK_BUFFER, context->pack_bytes = bytes, NULL, GL_STREAM_READ);
  read_plainly(source, NULL);
  bind_pack_buffer(context, bound);
  delete_fence(context);
  context->fence = gl->FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
  pending.target = target;
  pending.frame = *frame;
  reading_context = context;
}

bool readback_is_ready(void) {
  const struct context *context = reading_context;
  return context->gl.ClientWaitSync(context->fence, GL_SYNC_FLUSH_COMMANDS_BIT, 0) != GL_TIMEOUT_EXPIRED;
}

static bool copy_out(const struct context *context) {
  unsigned bound = bind_pack_buffer(context, context->pack_buffer);
  const void *pixels = context->gl.MapBufferRange(GL_PIXEL_PACK_BUFFER, 0, context->pack_bytes, GL_MAP_READ_BIT);
  if (pixels) memcpy(pending.target, pixels, context->pack_bytes);
  bool intact = pixels && context->gl.UnmapBuffer(GL_PIXEL_PACK_BUFFER);
  bind_pack_buffer(context, bound);
  return intact;
}

void finish_readback(void) {
  const struct context *context = reading_context;
  if (!context) return;
  reading_context = NULL;
  if (is_current(context) && copy_out(context)) {
    tell(&pending.frame);
  } else {
    recorder.dropped += pending.frame.dropped + 1;
    recorder.busy_slots &= ~(1u << pending.frame.slot);
  }
}

void release_readback(struct context *context) {
  delete_fence(context);
  if (context->pack_buffer) context->gl.DeleteBuffers(1, &context->pack_buffer);
}
