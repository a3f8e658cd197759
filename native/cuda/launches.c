// Launches, fills and waits. The driver loads a kernel at its first use, so that one is measured as a load.
#include "watch.h"

enum { RECENT_BITS = 10 };
enum use { LOOKED_AT = 1, LAUNCHED };

static struct lock lock;
/** By handle plus use; each value is the function's name plus 1. */
static struct table seen;
/** Some of the same, so that a launch takes no lock. */
static _Atomic uintptr_t recent[1 << RECENT_BITS];

void forget_functions(void) {
  HOLD(&lock);
  seen.count = 0;
  for (size_t slot = 0; slot < COUNT(recent); slot++) atomic_store_explicit(&recent[slot], 0, memory_order_relaxed);
}

/** The runtime has one handle for a kernel on all cards, and each card loads it. */
static uintptr_t key_of(void *function, enum use use) {
  uintptr_t context = contexts_made > 1 ? (uintptr_t)current_context() : 0;
  return ((uintptr_t)function << 2 | use) ^ context << 20;
}

static bool is_seen(uintptr_t key, ref *name) {
  _Atomic uintptr_t *slot = &recent[slot_of(key, RECENT_BITS)];
  if (!settings.tracing && atomic_load_explicit(slot, memory_order_relaxed) == key) return true;
  HOLD(&lock);
  uintptr_t value = (uintptr_t)table_get(&seen, key);
  if (value) atomic_store_explicit(slot, key, memory_order_relaxed);
  *name = value ? value - 1 : 0;
  return value;
}

static ref name_of(void *function) {
  const char *name = NULL;
  if (!driver.cuKernelGetName || !driver.cuFuncGetName) return 0;
  return driver.cuFuncGetName(&name, function) == SUCCESS || driver.cuKernelGetName(&name, function) == SUCCESS ? text(name) : 0;
}

static status after_first_use(struct call *call, uintptr_t key, void *kernel, status result) {
  review_graph_memory(call->card);
  end_load(call->card);
  if (result != SUCCESS || !call->card) return result;
  if (settings.tracing && kernel) call->record.subject = name_of(kernel);
  HOLD(&lock);
  table_put(&seen, key, (void *)(call->record.subject + (uintptr_t)1));
  return result;
}

/** `kernel` is the handle again where it has a name. */
#define USING(handle, use, kernel, forwarding)                                                    \
  ({                                                                                              \
    uintptr_t key = call->key = key_of(handle, use);                                              \
    bool first = !is_seen(key, &call->record.subject);                                            \
    if (first) begin_load(call->card = current_card());                                           \
    if (use == LAUNCHED) trace_as(call, KERNEL, 0);                                               \
    status result = forwarding;                                                                   \
    first ? after_first_use(call, key, kernel, result) : result;                                  \
  })

#define GEOMETRY unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes
#define SHAPE grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes

STREAM_HOOK(cuLaunchKernel, , 4000, (void *function, GEOMETRY, void *stream, void **values, void **extra), (function, SHAPE, stream, values, extra)) {
  return USING(function, LAUNCHED, function, FORWARD(function, SHAPE, stream, values, extra));
}

STREAM_HOOK(cuLaunchCooperativeKernel, , 9000, (void *function, GEOMETRY, void *stream, void **values), (function, SHAPE, stream, values)) {
  return USING(function, LAUNCHED, function, FORWARD(function, SHAPE, stream, values));
}

STREAM_HOOK(cuLaunchKernelEx, , 11060, (const void *launch, void *function, void **values, void **extra), (launch, function, values, extra)) {
  return USING(function, LAUNCHED, function, FORWARD(launch, function, values, extra));
}

STREAM_HOOK(cuGraphLaunch, , 10000, (void *runnable, void *stream), (runnable, stream)) {
  return USING(runnable, LAUNCHED, NULL, FORWARD(runnable, stream));
}

/** Asking about a kernel loads it too. */
#define LOOK(name, suffix, version, parameters, arguments) \
  HOOK(name, suffix, version, parameters, arguments) { return USING(function, LOOKED_AT, NULL, forward arguments); }

LOOK(cuKernelGetFunction, , 12000, (void **loaded, void *function), (loaded, function))
LOOK(cuKernelGetAttribute, , 12000, (int *value, int attribute, void *function, int ordinal), (value, attribute, function, ordinal))
LOOK(cuKernelSetAttribute, , 12000, (int attribute, int value, void *function, int ordinal), (attribute, value, function, ordinal))
LOOK(cuFuncGetAttribute, , 2020, (int *value, int attribute, void *function), (value, attribute, function))
LOOK(cuFuncSetAttribute, , 9000, (void *function, int attribute, int value), (function, attribute, value))
LOOK(cuFuncLoad, , 12040, (void *function), (function))
LOOK(cuOccupancyMaxActiveBlocksPerMultiprocessor, , 6050, (int *blocks, void *function, int threads, size_t shared), (blocks, function, threads, shared))
LOOK(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, , 7000, (int *blocks, void *function, int threads, size_t shared, unsigned flags), (blocks, function, threads, shared, flags))

#define FILLING(bytes, forwarding) { return trace_as(call, KERNEL, bytes), forwarding; }

BLOCKING_HOOK(cuMemsetD8, _v2, 3020, (address to, uint8_t value, size_t count), (to, value, count)) FILLING(count, FORWARD(to, value, count))
BLOCKING_HOOK(cuMemsetD16, _v2, 3020, (address to, uint16_t value, size_t count), (to, value, count)) FILLING(2 * count, FORWARD(to, value, count))
BLOCKING_HOOK(cuMemsetD32, _v2, 3020, (address to, uint32_t value, size_t count), (to, value, count)) FILLING(4 * count, FORWARD(to, value, count))
STREAM_HOOK(cuMemsetD8Async, , 3020, (address to, uint8_t value, size_t count, void *stream), (to, value, count, stream)) FILLING(count, FORWARD(to, value, count, stream))
STREAM_HOOK(cuMemsetD16Async, , 3020, (address to, uint16_t value, size_t count, void *stream), (to, value, count, stream)) FILLING(2 * count, FORWARD(to, value, count, stream))
STREAM_HOOK(cuMemsetD32Async, , 3020, (address to, uint32_t value, size_t count, void *stream), (to, value, count, stream)) FILLING(4 * count, FORWARD(to, value, count, stream))

static status after_wait(struct call *call, status result) {
  trace_as(call, WAIT, 0);
  EACH_CARD(card) review_pools(card);
  return result;
}

HOOK(cuCtxSynchronize, , 2000, (), ()) { return after_wait(call, FORWARD()); }

HOOK(cuCtxSynchronize, _v2, 13000, (void *context), (context)) { return after_wait(call, FORWARD(context)); }

HOOK(cuEventSynchronize, , 2000, (void *event), (event)) { return after_wait(call, FORWARD(event)); }

STREAM_HOOK(cuStreamSynchronize, , 2000, (void *stream), (stream)) { return after_wait(call, FORWARD(stream)); }
