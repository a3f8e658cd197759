// Each card's primary context, and its share of the card's memory.
#include "double.h"

struct context contexts[MAX_DEVICES];
__thread struct context *current;

CUresult check_context(const struct context *context) {
  if (!context) return refuse(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
  if (!context->retains) return refuse(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context was released");
  return context->dead;
}

CUresult find_context(CUcontext handle, struct context **context) {
  for (int device = 0; device < settings.devices; device++) {
    if (handle != (CUcontext)&contexts[device]) continue;
    *context = &contexts[device];
    return CUDA_SUCCESS;
  }
  return refuse(CUDA_ERROR_INVALID_CONTEXT, "%p is not a context", handle);
}

int64_t free_bytes(const struct context *context) {
  int64_t taken = context->used + settings.other_process + (context->retains ? settings.context_cost : 0);
  return MAX(settings.memory - taken, 0);
}

CUresult check_room(const struct context *context, size_t bytes) {
  // WDDM pages memory out to the host, here up to the card's size again.
  if (settings.wddm && bytes <= (size_t)MAX(2 * settings.memory - context->used, 0)) return CUDA_SUCCESS;
  if (bytes <= (size_t)free_bytes(context)) return CUDA_SUCCESS;
  return refuse(CUDA_ERROR_OUT_OF_MEMORY, "%zu bytes do not fit in the %zd that are free", bytes, free_bytes(context));
}

void reset_contexts(void) {
  // Queued work is dropped, because the host memory that it names may be gone.
  for (int device = 0; device < MAX_DEVICES; device++) contexts[device].dead = CUDA_ERROR_DEINITIALIZED;
  drain(NULL);
  reset_objects();
  memset(contexts, 0, sizeof contexts);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device) {
  ENTER(NEEDS_INIT);
  REQUIRE(handle);
  TRY(check_device(device));
  struct context *context = &contexts[device];
  TRY(context->dead);
  if (!context->retains) TRY(check_room(context, settings.context_cost));
  if (!context->default_stream) context->default_stream = create_stream(context, true);
  context->retains++;
  *handle = (CUcontext)context;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  ENTER(NEEDS_INIT);
  TRY(check_device(device));
  struct context *context = &contexts[device];
  if (!context->retains) {
    violation("the context was released more often than retained");
    return CUDA_ERROR_INVALID_CONTEXT;
  }
  if (--context->retains) return CUDA_SUCCESS;
  drain(context);
  destroy_objects_of(context);
  context->peers = 0;
  for (int other = 0; other < MAX_DEVICES; other++) contexts[other].peers &= ~(1u << device);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active) {
  ENTER(NEEDS_INIT);
  REQUIRE(flags && active);
  TRY(check_device(device));
  *flags = 0;
  *active = contexts[device].retains > 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  ENTER(NEEDS_INIT);
  if (handle) return find_context(handle, &current);
  current = NULL;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *handle) {
  ENTER(NEEDS_INIT);
  REQUIRE(handle);
  *handle = (CUcontext)current;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
  ENTER(NEEDS_INIT);
  if (!current || !current->retains) return current ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_ERROR_INVALID_CONTEXT;
  *device = device_of(current);
  return CUDA_SUCCESS;
}

/** The driver takes a larger heap for kernels from the card at once. */
CUresult cuCtxSetLimit(CUlimit limit, size_t bytes) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(limit == CU_LIMIT_MALLOC_HEAP_SIZE);
  return charge(create_object(FUNCTION, sizeof(struct function), current, NULL), bytes);
}

CUresult cuCtxSynchronize(void) {
  ENTER(NEEDS_CONTEXT);
  drain(current);
  return current->dead;
}

CUresult cuCtxEnablePeerAccess(CUcontext handle, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(flags == 0);
  struct context *peer = NULL;
  TRY(find_context(handle, &peer));
  TRY(check_context(peer));
  if (peer == current || settings.peer == PEER_NONE) return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
  if (current->peers >> device_of(peer) & 1) return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
  current->peers |= 1u << device_of(peer);
  return CUDA_SUCCESS;
}
