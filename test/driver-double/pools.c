// The default pool of each card. It grows in steps, and shrinks only when it is trimmed.
#include "double.h"

enum { POOL_STEP = 32 << 20 };

static struct pool {
  int64_t reserved, used;
} pools[MAX_DEVICES];

static void reserve(struct pool *pool, int64_t bytes) {
  contexts[pool - pools].used += bytes - pool->reserved;
  pool->reserved = bytes;
}

static void finish_block(void *self) {
  struct region *region = self;
  ((struct pool *)region->pool)->used -= ROUND_UP(region->end - region->start, 512);
  unmap_pages(region);
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream handle) {
  ENTER(NEEDS_CONTEXT);
  struct stream *stream;
  TRY(find_own_stream(handle, &stream));
  REQUIRE(address && bytes > 0);
  struct pool *pool = &pools[device_of(current)];
  int64_t used = pool->used + ROUND_UP(bytes, 512), reserved = MAX(pool->reserved, ROUND_UP(used, POOL_STEP));
  TRY(check_room(current, reserved - pool->reserved));
  struct region *region = map_pages(ALLOCATION, bytes);
  if (!region) return CUDA_ERROR_OUT_OF_MEMORY;
  region->pool = pool;
  region->object.finish = finish_block;
  pool->used = used;
  reserve(pool, reserved);
  *address = region->start;
  return CUDA_SUCCESS;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
  ENTER(NEEDS_CONTEXT);
  struct stream *stream;
  TRY(find_own_stream(handle, &stream));
  struct region *region = region_at(address);
  REQUIRE(region && region->object.kind == ALLOCATION && region->start == address);
  TRY(run_until(end_of(stream)));
  destroy_object(region);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device) {
  ENTER(NEEDS_INIT);
  TRY(check_device(device));
  *pool = (CUmemoryPool)&pools[device];
  return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value) {
  ENTER(NEEDS_INIT);
  REQUIRE(attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
  *(cuuint64_t *)value = ((struct pool *)handle)->reserved;
  return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t kept) {
  ENTER(NEEDS_INIT);
  struct pool *pool = (struct pool *)handle;
  reserve(pool, MIN(pool->reserved, ROUND_UP(MAX(pool->used, (int64_t)kept), POOL_STEP)));
  return CUDA_SUCCESS;
}
