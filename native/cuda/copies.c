// Copies: what a trace says of each, and which are offered to be carried.
#include "watch.h"

struct side {
  address start;
  int type;
};

#define ON_HOST(start) ((struct side){(address)(start), TYPE_HOST})
#define ON_CARD(start) ((struct side){start, TYPE_DEVICE})
#define ANYWHERE(start) ((struct side){start, TYPE_UNIFIED})
#define IN_ARRAY ((struct side){0, TYPE_ARRAY})
#define SIDE_OF(end) ((struct side){(end).type == TYPE_HOST ? (end).host : (end).device, (end).type})
/** In place of a stream, for a call that takes none. */
#define WAITING ((void *)-1)

static void describe(struct call *call, struct side to, struct side from, size_t bytes, void *stream) {
  if (!settings.tracing) return;
  struct call_record *record = &call->record;
  int source = -1, target = -1;
  trace_as(call, COPY, bytes);
  record->from = memory_at(from.start, from.type, &source);
  record->to = memory_at(to.start, to.type, &target);
  if (record->from == DEVICE && record->to == DEVICE && source != target && MIN(source, target) >= 0) record->to = PEER;
  record->flags = stream == WAITING ? BLOCKING : is_capturing(stream_of(call, stream)) ? CAPTURED : 0;
}

static bool is_carried(struct call *call, struct side to, struct side from, size_t bytes, void *stream) {
  if (bytes < CARRIED_FROM || !settings.copy_threads) return false;
  int ordinal;
  bool upload = to.type == TYPE_UNIFIED ? memory_at(to.start, to.type, &ordinal) == DEVICE : to.type == TYPE_DEVICE;
  struct side host = upload ? from : to, card = upload ? to : from;
  if (host.type == TYPE_DEVICE) return false;
  return carry((struct copy){upload, (char *)host.start, card.start, bytes, stream_of(call, stream == WAITING ? NULL : stream)});
}

#define COPYING(to, from, bytes, stream, forwarding) { return describe(call, to, from, bytes, stream), forwarding; }
#define CARRYING(to, from, bytes, stream, forwarding) COPYING(to, from, bytes, stream, (is_carried(call, to, from, bytes, stream) ? SUCCESS : forwarding))

BLOCKING_HOOK(cuMemcpy, , 4000, (address to, address from, size_t bytes), (to, from, bytes))
CARRYING(ANYWHERE(to), ANYWHERE(from), bytes, WAITING, FORWARD(to, from, bytes))

STREAM_HOOK(cuMemcpyAsync, , 4000, (address to, address from, size_t bytes, void *stream), (to, from, bytes, stream))
CARRYING(ANYWHERE(to), ANYWHERE(from), bytes, stream, FORWARD(to, from, bytes, stream))

BLOCKING_HOOK(cuMemcpyHtoD, _v2, 3020, (address to, const void *from, size_t bytes), (to, from, bytes))
CARRYING(ON_CARD(to), ON_HOST(from), bytes, WAITING, FORWARD(to, from, bytes))

STREAM_HOOK(cuMemcpyHtoDAsync, _v2, 3020, (address to, const void *from, size_t bytes, void *stream), (to, from, bytes, stream))
CARRYING(ON_CARD(to), ON_HOST(from), bytes, stream, FORWARD(to, from, bytes, stream))

BLOCKING_HOOK(cuMemcpyDtoH, _v2, 3020, (void *to, address from, size_t bytes), (to, from, bytes))
CARRYING(ON_HOST(to), ON_CARD(from), bytes, WAITING, FORWARD(to, from, bytes))

STREAM_HOOK(cuMemcpyDtoHAsync, _v2, 3020, (void *to, address from, size_t bytes, void *stream), (to, from, bytes, stream))
CARRYING(ON_HOST(to), ON_CARD(from), bytes, stream, FORWARD(to, from, bytes, stream))

BLOCKING_HOOK(cuMemcpyDtoD, _v2, 3020, (address to, address from, size_t bytes), (to, from, bytes))
COPYING(ON_CARD(to), ON_CARD(from), bytes, WAITING, FORWARD(to, from, bytes))

STREAM_HOOK(cuMemcpyDtoDAsync, _v2, 3020, (address to, address from, size_t bytes, void *stream), (to, from, bytes, stream))
COPYING(ON_CARD(to), ON_CARD(from), bytes, stream, FORWARD(to, from, bytes, stream))

BLOCKING_HOOK(cuMemcpyPeer, , 4000, (address to, void *to_context, address from, void *from_context, size_t bytes), (to, to_context, from, from_context, bytes))
COPYING(ON_CARD(to), ON_CARD(from), bytes, WAITING, FORWARD(to, to_context, from, from_context, bytes))

STREAM_HOOK(cuMemcpyPeerAsync, , 4000, (address to, void *to_context, address from, void *from_context, size_t bytes, void *stream), (to, to_context, from, from_context, bytes, stream))
COPYING(ON_CARD(to), ON_CARD(from), bytes, stream, FORWARD(to, to_context, from, from_context, bytes, stream))

BLOCKING_HOOK(cuMemcpyHtoA, _v2, 3020, (void *to, size_t offset, const void *from, size_t bytes), (to, offset, from, bytes))
COPYING(IN_ARRAY, ON_HOST(from), bytes, WAITING, FORWARD(to, offset, from, bytes))

STREAM_HOOK(cuMemcpyHtoAAsync, _v2, 3020, (void *to, size_t offset, const void *from, size_t bytes, void *stream), (to, offset, from, bytes, stream))
COPYING(IN_ARRAY, ON_HOST(from), bytes, stream, FORWARD(to, offset, from, bytes, stream))

BLOCKING_HOOK(cuMemcpyAtoH, _v2, 3020, (void *to, void *from, size_t offset, size_t bytes), (to, from, offset, bytes))
COPYING(ON_HOST(to), IN_ARRAY, bytes, WAITING, FORWARD(to, from, offset, bytes))

STREAM_HOOK(cuMemcpyAtoHAsync, _v2, 3020, (void *to, void *from, size_t offset, size_t bytes, void *stream), (to, from, offset, bytes, stream))
COPYING(ON_HOST(to), IN_ARRAY, bytes, stream, FORWARD(to, from, offset, bytes, stream))

#define COPYING_BOX(depth, stream, forwarding)                                                                    \
  {                                                                                                               \
    if (copy) describe(call, SIDE_OF(copy->to), SIDE_OF(copy->from), copy->width * copy->height * depth, stream); \
    return forwarding;                                                                                            \
  }

BLOCKING_HOOK(cuMemcpy2D, _v2, 3020, (const struct copy_2d *copy), (copy)) COPYING_BOX(1, WAITING, FORWARD(copy))
BLOCKING_HOOK(cuMemcpy2DUnaligned, _v2, 3020, (const struct copy_2d *copy), (copy)) COPYING_BOX(1, WAITING, FORWARD(copy))
STREAM_HOOK(cuMemcpy2DAsync, _v2, 3020, (const struct copy_2d *copy, void *stream), (copy, stream)) COPYING_BOX(1, stream, FORWARD(copy, stream))
BLOCKING_HOOK(cuMemcpy3D, _v2, 3020, (const struct copy_3d *copy), (copy)) COPYING_BOX(copy->depth, WAITING, FORWARD(copy))
STREAM_HOOK(cuMemcpy3DAsync, _v2, 3020, (const struct copy_3d *copy, void *stream), (copy, stream)) COPYING_BOX(copy->depth, stream, FORWARD(copy, stream))
BLOCKING_HOOK(cuMemcpy3DPeer, , 4000, (const struct copy_3d *copy), (copy)) COPYING_BOX(copy->depth, WAITING, FORWARD(copy))
STREAM_HOOK(cuMemcpy3DPeerAsync, , 4000, (const struct copy_3d *copy, void *stream), (copy, stream)) COPYING_BOX(copy->depth, stream, FORWARD(copy, stream))

/** A batch shows as one copy, with the kinds of memory of its first. */
static status after_batch(struct call *call, const address *to, const address *from, const size_t *sizes, size_t count, void *stream, status result) {
  if (result != SUCCESS || !count) return result;
  size_t bytes = 0;
  while (count--) bytes += sizes[count];
  describe(call, ANYWHERE(*to), ANYWHERE(*from), bytes, stream);
  return result;
}

#define BATCH address *to, address *from, size_t *sizes, size_t count, void *hints, size_t *starts, size_t hint_count
#define BATCHED to, from, sizes, count, hints, starts, hint_count

STREAM_HOOK(cuMemcpyBatchAsync, , 12080, (BATCH, size_t *failed, void *stream), (BATCHED, failed, stream)) {
  return after_batch(call, to, from, sizes, count, stream, FORWARD(BATCHED, failed, stream));
}

STREAM_HOOK(cuMemcpyBatchAsync, _v2, 13000, (BATCH, void *stream), (BATCHED, stream)) {
  return after_batch(call, to, from, sizes, count, stream, FORWARD(BATCHED, stream));
}
