// Copies and fills. A plain copy is one row of a two-dimensional one.
#include "double.h"

struct side {
  CUmemorytype type;
  uintptr_t address;
  size_t pitch;
  /** The context that reaches it, where that is not the stream's. */
  struct context *context;
};

struct copy {
  struct work work;
  struct side to, from;
  size_t width, height;
  /** The byte that is written when there is no source. */
  int fill;
  char snapshot[];
};

static void copy_rows(struct side to, struct side from, size_t width, size_t height) {
  for (size_t row = 0; row < height; row++) {
    memmove((char *)to.address + row * to.pitch, (char *)from.address + row * from.pitch, width);
  }
}

static void run_copy(void *self) {
  struct copy *copy = self;
  copy_rows(copy->to, copy->from, copy->width, copy->height);
  if (settings.garbles) ((char *)copy->to.address)[copy->width - 1] += 16;
}

static void run_fill(void *self) {
  struct copy *copy = self;
  for (size_t row = 0; row < copy->height; row++) memset((char *)copy->to.address + row * copy->to.pitch, copy->fill, copy->width);
}

/** Checks one side, and leaves `range` empty when it is ordinary host memory. */
static CUresult check_side(struct side side, const struct stream *stream, struct range *range) {
  struct region *region = region_at(range->start);
  bool on_device = region ? !is_host(region) : reservation_at(range->start) != NULL;
  const char *reason = NULL;
  if (side.type == CU_MEMORYTYPE_HOST && on_device) {
    reason = "is device memory";
  } else if (region || on_device || side.type == CU_MEMORYTYPE_DEVICE) {
    reason = unreachable(side.context ? side.context : stream->context, *range, newest_id());
  } else if (first_region_in(range->start, range->bytes)) {
    reason = "spans pinned and unpinned memory";
  } else if (!host_has(range->start, range->bytes)) {
    reason = "is not this process's memory";
    violation("the host range at %#zx %s", range->start, reason);
  } else {
    range->bytes = 0;
  }
  if (!reason) return CUDA_SUCCESS;
  const char *role = range->written ? "target" : "source";
  return refuse(CUDA_ERROR_INVALID_VALUE, "the %s of %zu bytes at %#zx %s", role, range->bytes, range->start, reason);
}

static bool crosses_devices(struct side to, struct side from) {
  struct region *target = region_at(to.address), *source = region_at(from.address);
  return target && source && !is_host(target) && !is_host(source) && target->object.context != source->object.context;
}

static CUresult queue_copy(struct side to, struct side from, size_t width, size_t height, CUstream handle) {
  struct stream *stream;
  TRY(find_stream(handle, &stream));
  if (width == 0 || height == 0) return CUDA_SUCCESS;
  struct range target = {to.address, (height - 1) * to.pitch + width, true};
  struct range source = {from.address, (height - 1) * from.pitch + width, false};
  TRY(check_side(to, stream, &target));
  TRY(check_side(from, stream, &source));
  if (height == 1 && to.address != from.address && overlap(target, source)) violation("the source and the target overlap");

  struct copy *copy = calloc(1, sizeof *copy + (source.bytes ? 0 : width * height));
  if (!copy) return CUDA_ERROR_OUT_OF_MEMORY;
  bool zeros = settings.peer == PEER_ZEROS && crosses_devices(to, from);
  struct work work = {zeros ? run_fill : run_copy, {target, source}, {to.context, from.context}};
  *copy = (struct copy){work, to, from, width, height};
  // The driver reads ordinary memory before it returns, and does not return until it has written it.
  if (!source.bytes) {
    copy->from = (struct side){.address = (uintptr_t)copy->snapshot, .pitch = width};
    copy_rows(copy->from, from, width, height);
  }
  enqueue(stream, copy);
  return target.bytes || stream->capturing ? CUDA_SUCCESS : run_until(end_of(stream));
}

static struct side on_host(const void *address) { return (struct side){CU_MEMORYTYPE_HOST, (uintptr_t)address}; }

static struct side on_device(CUdeviceptr address) { return (struct side){CU_MEMORYTYPE_DEVICE, address}; }

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  ENTER(NEEDS_CONTEXT);
  return queue_copy(on_device(to), on_host(from), bytes, 1, stream);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  ENTER(NEEDS_CONTEXT);
  return queue_copy(on_host(to), on_device(from), bytes, 1, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  ENTER(NEEDS_CONTEXT);
  return queue_copy(on_device(to), on_device(from), bytes, 1, stream);
}

static struct side anywhere(CUdeviceptr address) { return (struct side){CU_MEMORYTYPE_UNIFIED, address}; }

static CUresult copy_and_wait(struct side to, struct side from, size_t bytes, CUstream handle) {
  struct stream *stream;
  TRY(find_stream(handle, &stream));
  TRY(queue_copy(to, from, bytes, 1, handle));
  return run_until(end_of(stream));
}

#define BLOCKING_COPY(name, To, From, to_side, from_side, stream) \
  CONTROL CUresult name(To to, From from, size_t bytes) {         \
    ENTER(NEEDS_CONTEXT);                                         \
    return copy_and_wait(to_side(to), from_side(from), bytes, stream); \
  }
BLOCKING_COPY(cuMemcpy, CUdeviceptr, CUdeviceptr, anywhere, anywhere, NULL)
BLOCKING_COPY(cuMemcpyHtoD_v2, CUdeviceptr, const void *, on_device, on_host, NULL)
BLOCKING_COPY(cuMemcpyDtoH_v2, void *, CUdeviceptr, on_host, on_device, NULL)
BLOCKING_COPY(cuMemcpy_ptds, CUdeviceptr, CUdeviceptr, anywhere, anywhere, CU_STREAM_PER_THREAD)
BLOCKING_COPY(cuMemcpyHtoD_v2_ptds, CUdeviceptr, const void *, on_device, on_host, CU_STREAM_PER_THREAD)
BLOCKING_COPY(cuMemcpyDtoH_v2_ptds, void *, CUdeviceptr, on_host, on_device, CU_STREAM_PER_THREAD)

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes, CUstream stream) {
  ENTER(NEEDS_CONTEXT);
  struct side target = on_device(to), source = on_device(from);
  TRY(find_context(to_context, &target.context));
  TRY(find_context(from_context, &source.context));
  TRY(check_context(target.context));
  TRY(check_context(source.context));
  return queue_copy(target, source, bytes, 1, stream);
}

static CUresult place_rows(struct side *side, const void *host, size_t x, size_t y, const CUDA_MEMCPY2D *copy) {
  REQUIRE(side->type == CU_MEMORYTYPE_HOST || side->type == CU_MEMORYTYPE_DEVICE || side->type == CU_MEMORYTYPE_UNIFIED);
  REQUIRE(copy->Height <= 1 || (side->pitch >= x + copy->WidthInBytes && side->pitch <= INT32_MAX));
  if (side->type == CU_MEMORYTYPE_HOST) side->address = (uintptr_t)host;
  side->address += y * side->pitch + x;
  return CUDA_SUCCESS;
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *copy, CUstream stream) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(copy);
  struct side to = {copy->dstMemoryType, copy->dstDevice, copy->dstPitch};
  struct side from = {copy->srcMemoryType, copy->srcDevice, copy->srcPitch};
  TRY(place_rows(&to, copy->dstHost, copy->dstXInBytes, copy->dstY, copy));
  TRY(place_rows(&from, copy->srcHost, copy->srcXInBytes, copy->srcY, copy));
  return queue_copy(to, from, copy->WidthInBytes, copy->Height, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream handle) {
  ENTER(NEEDS_CONTEXT);
  struct stream *stream;
  TRY(find_own_stream(handle, &stream));
  if (bytes == 0) return CUDA_SUCCESS;
  struct range target = {to, bytes, true};
  TRY(check_side(on_device(to), stream, &target));
  struct copy *fill = calloc(1, sizeof *fill);
  *fill = (struct copy){{run_fill, {target}}, .to = on_device(to), .width = bytes, .height = 1, .fill = value};
  enqueue(stream, fill);
  return CUDA_SUCCESS;
}

#define PER_THREAD_TWIN(name, To, From)                                          \
  CONTROL CUresult name##_ptsz(To to, From from, size_t bytes, CUstream stream) { \
    return name(to, from, bytes, stream ?: CU_STREAM_PER_THREAD);                \
  }
PER_THREAD_TWIN(cuMemcpyHtoDAsync_v2, CUdeviceptr, const void *)
PER_THREAD_TWIN(cuMemcpyDtoHAsync_v2, void *, CUdeviceptr)
PER_THREAD_TWIN(cuMemsetD8Async, CUdeviceptr, unsigned char)
