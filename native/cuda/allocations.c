// Plain allocations, on the card and on the host, and the card's size as a budget makes it seem.
#include "watch.h"

/** The driver packs small allocations, and gives larger ones whole pages. */
static int64_t cost_of(size_t bytes) {
  return bytes > INT64_MAX / 2 ? INT64_MAX / 2 : (int64_t)ROUND_UP(bytes, bytes > MiB ? 2 * MiB : 512);
}

/** Makes the call unless the budget refuses. `key` is read only after a success. */
#define ALLOCATION(memory, bytes, cost, table, key, forwarding)                                             \
  ({                                                                                                        \
    struct request request;                                                                                 \
    status result = begin_allocation(&request, call, current_card(), memory, bytes, cost) ? forwarding : OUT_OF_MEMORY; \
    end_allocation(&request, result, table, result == SUCCESS ? (uint64_t)(key) : 0);                       \
  })

#define FREEING(table, key, forwarding)                              \
  ({                                                                 \
    struct block *block = begin_free(call, table, (uint64_t)(key)); \
    end_free(block, forwarding, table, (uint64_t)(key));             \
  })

/** Pinned memory takes page tables on the card. */
#define AS_A_LOAD(action)                \
  ({                                     \
    struct card *card = current_card(); \
    begin_load(card);                    \
    status outcome = action;             \
    end_load(card);                      \
    outcome;                             \
  })

HOOK(cuMemAlloc, _v2, 3020, (address *start, size_t bytes), (start, bytes)) {
  return ALLOCATION(DEVICE, bytes, cost_of(bytes), &blocks_by_address, *start, FORWARD(start, bytes));
}

HOOK(cuMemAllocPitch, _v2, 3020, (address *start, size_t *pitch, size_t width, size_t height, unsigned element), (start, pitch, width, height, element)) {
  struct request request;
  size_t expected = ROUND_UP(width, 512) * height;
  bool allowed = begin_allocation(&request, call, current_card(), DEVICE, expected, cost_of(expected));
  status result = allowed ? FORWARD(start, pitch, width, height, element) : OUT_OF_MEMORY;
  if (result == SUCCESS) request.block.cost = cost_of(request.block.bytes = *pitch * height);
  return end_allocation(&request, result, &blocks_by_address, result == SUCCESS ? *start : 0);
}

HOOK(cuMemAllocManaged, , 6000, (address *start, size_t bytes, unsigned flags), (start, bytes, flags)) {
  return AS_A_LOAD(ALLOCATION(MANAGED, bytes, bytes, &blocks_by_address, *start, FORWARD(start, bytes, flags)));
}

HOOK(cuMemFree, _v2, 3020, (address start), (start)) {
  // Freeing nothing is how programs make the runtime start.
  return start ? FREEING(&blocks_by_address, start, FORWARD(start)) : forward(start);
}

HOOK(cuMemAllocHost, _v2, 3020, (void **start, size_t bytes), (start, bytes)) {
  return AS_A_LOAD(ALLOCATION(PINNED, bytes, bytes, &blocks_by_address, *start, FORWARD(start, bytes)));
}

HOOK(cuMemHostAlloc, , 2020, (void **start, size_t bytes, unsigned flags), (start, bytes, flags)) {
  return AS_A_LOAD(ALLOCATION(PINNED, bytes, bytes, &blocks_by_address, *start, FORWARD(start, bytes, flags)));
}

HOOK(cuMemHostRegister, _v2, 6050, (void *start, size_t bytes, unsigned flags), (start, bytes, flags)) {
  return AS_A_LOAD(ALLOCATION(REGISTERED, bytes, bytes, &blocks_by_address, start, FORWARD(start, bytes, flags)));
}

HOOK(cuMemFreeHost, , 2000, (void *start), (start)) { return AS_A_LOAD(FREEING(&blocks_by_address, start, FORWARD(start))); }

HOOK(cuMemHostUnregister, , 4000, (void *start), (start)) { return AS_A_LOAD(FREEING(&blocks_by_address, start, FORWARD(start))); }

/** The driver does not say what an array takes. This is its texels, and the rest shows as unexplained. */
static size_t bytes_of(const struct array_shape_3d *shape, unsigned levels) {
  enum { UINT8 = 1, UINT16, INT8 = 8, INT16, HALF = 16 };
  if (!shape) return 0;
  int format = shape->format;
  size_t texel = shape->channels * (format == UINT8 || format == INT8 ? 1 : format == UINT16 || format == INT16 || format == HALF ? 2 : 4);
  size_t texels = 0;
  for (unsigned level = 0; level < MIN(MAX(levels, 1), 32); level++) {
    texels += MAX(shape->width >> level, 1) * MAX(shape->height >> level, 1) * MAX(shape->depth >> level, 1);
  }
  return texel * texels;
}

HOOK(cuArrayCreate, _v2, 3020, (void **array, const struct array_shape *shape), (array, shape)) {
  size_t bytes = shape ? bytes_of(&(struct array_shape_3d){shape->width, shape->height, 1, shape->format, shape->channels}, 1) : 0;
  return ALLOCATION(DEVICE, bytes, cost_of(bytes), &blocks_by_handle, *array, FORWARD(array, shape));
}

HOOK(cuArray3DCreate, _v2, 3020, (void **array, const struct array_shape_3d *shape), (array, shape)) {
  size_t bytes = bytes_of(shape, 1);
  return ALLOCATION(DEVICE, bytes, cost_of(bytes), &blocks_by_handle, *array, FORWARD(array, shape));
}

HOOK(cuMipmappedArrayCreate, , 5000, (void **array, const struct array_shape_3d *shape, unsigned levels), (array, shape, levels)) {
  size_t bytes = bytes_of(shape, levels);
  return ALLOCATION(DEVICE, bytes, cost_of(bytes), &blocks_by_handle, *array, FORWARD(array, shape, levels));
}

HOOK(cuArrayDestroy, , 2000, (void *array), (array)) { return FREEING(&blocks_by_handle, array, FORWARD(array)); }

HOOK(cuMipmappedArrayDestroy, , 5000, (void *array), (array)) { return FREEING(&blocks_by_handle, array, FORWARD(array)); }

HOOK(cuDeviceTotalMem, _v2, 3020, (size_t *total, int ordinal), (total, ordinal)) {
  status result = FORWARD(total, ordinal);
  if (result == SUCCESS && settings.budget) *total = MIN(*total, (size_t)settings.budget);
  return result;
}

HOOK(cuMemGetInfo, _v2, 3020, (size_t *available, size_t *total), (available, total)) {
  status result = FORWARD(available, total);
  struct card *card = result == SUCCESS && settings.budget ? current_card() : NULL;
  if (!card) return result;
  HOLD(&ledger_lock);
  if (available) *available = MIN(*available, (size_t)MAX(settings.budget - allocated(card), 0));
  if (total) *total = MIN(*total, (size_t)settings.budget);
  return result;
}
