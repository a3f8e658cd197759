// Plain device allocations and pinned host memory.
#include "double.h"

_Static_assert(CU_MEMHOSTALLOC_PORTABLE == CU_MEMHOSTREGISTER_PORTABLE, "regions keep either kind of flags");
_Static_assert(CU_MEMHOSTALLOC_DEVICEMAP == CU_MEMHOSTREGISTER_DEVICEMAP, "regions keep either kind of flags");

void unmap_pages(void *self) {
  struct region *region = self;
  forget_region(region);
  release_pages(region->start, region->end - region->start);
  free(region->junked);
}

struct region *map_pages(enum kind kind, size_t bytes) {
  uintptr_t pages = allocate_pages(bytes);
  if (!pages) return NULL;
  struct region *region = create_region(kind, current, pages, bytes, unmap_pages);
  if (kind == ALLOCATION) region->junked = calloc(bytes / JUNK_PIECE + 1, 1);
  return region;
}

static struct region *region_starting_at(enum kind kind, uintptr_t address) {
  struct region *region = region_at(address);
  return region && region->object.kind == kind && region->start == address ? region : NULL;
}

static CUresult wait_and_free(enum kind kind, uintptr_t address) {
  if (!address) return CUDA_SUCCESS;
  struct region *region = region_starting_at(kind, address);
  if (!region) {
    violation("%#zx was freed already, or never allocated by the matching call", address);
    return CUDA_ERROR_INVALID_VALUE;
  }
  drain(kind == ALLOCATION ? region->object.context : NULL);
  TRY(current->dead);
  check_range_idle(address, region->end - address);
  destroy_object(region);
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *available, size_t *total) {
  ENTER(NEEDS_CONTEXT);
  if (available) *available = free_bytes(current);
  if (total) *total = settings.memory;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(address && bytes > 0);
  size_t cost = ROUND_UP(bytes, bytes > GRANULARITY / 2 ? GRANULARITY : 512);
  TRY(check_room(current, MAX(bytes, cost)));
  struct region *region = map_pages(ALLOCATION, bytes);
  if (!region) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = region->start;
  return charge(region, cost);
}

/** It takes nothing of the card, as it starts on the host. */
CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(address && bytes > 0 && flags == CU_MEM_ATTACH_GLOBAL);
  struct region *region = map_pages(ALLOCATION, bytes);
  if (!region) return CUDA_ERROR_OUT_OF_MEMORY;
  region->managed = true;
  // The host writes it without a call, so it gets no junk.
  memset(region->junked, true, bytes / JUNK_PIECE + 1);
  *address = region->start;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  ENTER(NEEDS_CONTEXT);
  return wait_and_free(ALLOCATION, address);
}

static CUresult check_pinned_cap(size_t bytes) {
  size_t pinned = bytes;
  EACH(struct region, region, HOST_ALLOCATION) pinned += region->end - region->start;
  EACH(struct region, region, REGISTRATION) pinned += region->end - region->start;
  if (pinned <= (size_t)settings.pinned_cap) return CUDA_SUCCESS;
  return refuse(CUDA_ERROR_OUT_OF_MEMORY, "%zu pinned bytes would pass the cap of %zd", pinned, settings.pinned_cap);
}

CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(address && bytes > 0);
  REQUIRE(!(flags & ~(CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED)));
  TRY(check_pinned_cap(bytes));
  struct region *region = map_pages(HOST_ALLOCATION, bytes);
  if (!region) return CUDA_ERROR_OUT_OF_MEMORY;
  // With unified addressing the driver maps all of its own host memory.
  region->flags = flags | CU_MEMHOSTALLOC_DEVICEMAP;
  fill_with_junk(region->start, MIN(bytes, JUNK_PIECE));
  *address = (void *)region->start;
  return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *address) {
  ENTER(NEEDS_CONTEXT);
  return wait_and_free(HOST_ALLOCATION, (uintptr_t)address);
}

CUresult cuMemHostRegister(void *address, size_t bytes, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  uintptr_t start = (uintptr_t)address;
  REQUIRE(bytes > 0 && host_has(start, bytes) && !reservation_at(start));
  REQUIRE(!(flags & ~(CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP)));
  struct region *taken = first_region_in(start, bytes);
  REQUIRE(!taken || is_host(taken));
  if (taken) return refuse(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "it overlaps the pinned memory at %#zx", taken->start);
  TRY(check_pinned_cap(bytes));
  create_region(REGISTRATION, current, start, bytes, forget_region)->flags = flags;
  return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *address) {
  ENTER(NEEDS_CONTEXT);
  struct region *region = region_starting_at(REGISTRATION, (uintptr_t)address);
  if (!region) return refuse(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, "no registration starts at %p", address);
  size_t bytes = region->end - region->start;
  if (!host_has(region->start, bytes)) violation("the host memory at %p was freed while it was registered", address);
  check_range_idle(region->start, bytes);
  destroy_object(region);
  return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *result, void *address, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  struct region *region = region_at((uintptr_t)address);
  REQUIRE(result && flags == 0 && region && is_host(region) && region->flags & CU_MEMHOSTALLOC_DEVICEMAP);
  REQUIRE(region->object.context == current || region->flags & CU_MEMHOSTALLOC_PORTABLE);
  *result = (uintptr_t)address;
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *result, CUpointer_attribute attribute, CUdeviceptr address) {
  ENTER(NEEDS_LIVE_DEVICE);
  struct region *region = region_at(address);
  REQUIRE(result && region);
  // The range of mapped memory is its whole reservation, mapped or not.
  struct reservation *reservation = region->object.kind == MAPPING ? reservation_at(address) : NULL;
  uintptr_t start = reservation ? reservation->start : region->start, end = reservation ? reservation->end : region->end;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: *(CUdeviceptr *)result = start; break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *(size_t *)result = end - start; break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: *(unsigned *)result = is_host(region) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE; break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *(int *)result = device_of(region->object.context); break;
    default: return refuse(CUDA_ERROR_INVALID_VALUE, "the double lacks pointer attribute %d", attribute);
  }
  return CUDA_SUCCESS;
}

/** Unlike the call for one attribute, this succeeds for ordinary memory. */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **results, CUdeviceptr address) {
  ENTER(NEEDS_INIT);
  struct region *region = region_at(address);
  for (unsigned index = 0; index < count; index++) {
    void *result = results[index];
    switch (attributes[index]) {
      case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: *(unsigned *)result = !region ? 0 : is_host(region) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE; break;
      case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *(int *)result = region ? device_of(region->object.context) : CU_DEVICE_INVALID; break;
      case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned *)result = region && region->managed; break;
      case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: *(void **)result = region ? region->pool : NULL; break;
      default: return refuse(CUDA_ERROR_INVALID_VALUE, "the double lacks pointer attribute %d", attributes[index]);
    }
  }
  return CUDA_SUCCESS;
}
